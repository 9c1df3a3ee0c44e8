/* Stands between a program and its allocator, as debugging tools do, and finds it by dlsym. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *malloc(size_t bytes)
{
    static void *(*next)(size_t);

    if (!next)
        next = (void *(*)(size_t))dlsym(RTLD_NEXT, "malloc");
    return next(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    void *block = malloc(count * bytes);

    return block ? memset(block, 0, count * bytes) : NULL;
}
