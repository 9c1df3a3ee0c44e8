/* probe_host [WAY LIBRARY]...: loads each library in that way. See probe.c. */
#include <dlfcn.h>
#include <err.h>
#include <string.h>

static int flags_for(const char *way)
{
    if (strcmp(way, "global") == 0)
        return RTLD_NOW | RTLD_GLOBAL;
    return strcmp(way, "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;
}

int main(int count, char **arguments)
{
    void *earlier = NULL;

    for (int i = 1; i + 1 < count; i += 2) {
        void *library = dlopen(arguments[i + 1], flags_for(arguments[i]));

        if (!library)
            errx(1, "%s", dlerror());
        if (strcmp(arguments[i], "call") == 0)
            ((void (*)(void))dlsym(library, "probe"))();
        if (strcmp(arguments[i], "search") == 0)
            ((void (*)(void *))dlsym(earlier, "probe_handle"))(library);
        earlier = library;
    }
    return 0;
}
