/* Looks in every way for each of the names in names.h, which the test writes. Prints who has it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#if __has_include("names.h")
#define NAME(name) extern void weak_##name(void) __asm__(#name) __attribute__((weak));
#include "names.h"
#undef NAME
#endif

void probe(void);
void probe_handle(void *handle);

static const struct {
    const char *name;
    void (*function)(void);
} table[] = {
#if __has_include("names.h")
#define NAME(name) {#name, weak_##name},
#include "names.h"
#undef NAME
#endif
    {0},
};

static void show(const char *way, const char *name, const void *address)
{
    const char *error = dlerror();
    Dl_info owner;

    if (error)
        fprintf(stderr, "%s %s: %d\n", way, name, strstr(error, "undefined symbol") != NULL);
    if (address && dladdr(address, &owner))
        printf("%s %s %s\n", way, name, owner.dli_fname);
}

static void search(const char *way, void *handle)
{
    for (size_t i = 0; table[i].name; i++)
        show(way, table[i].name, dlsym(handle, table[i].name));
}

void probe_handle(void *handle)
{
    search("handle", handle);
}

#ifndef WHEN_CALLED
__attribute__((constructor))
#endif
void probe(void)
{
#if __has_include("names.h")
#define NAME(name) show("weak", #name, weak_##name);
#include "names.h"
#endif
    for (size_t i = 0; table[i].name; i++)
        show("table", table[i].name, table[i].function);
    search("default", RTLD_DEFAULT);
    search("next", RTLD_NEXT);
    search("program", dlopen(NULL, RTLD_LAZY));
}
