/*
 * dlsym and dlvsym. Their answer depends on who calls, through RTLD_NEXT and the caller's scope, so
 * the entry points in arch/ ask here where to go, and jump there with the return address intact.
 */
#include <dlfcn.h>
#include <errno.h>

#include "async/redirect.h"
#include "intercept/binding.h"
#include "platform/loaded.h"
#include "platform/next.h"

/* dlsym ignores the third argument. */
typedef void *lookup(void *handle, const char *name, const char *version);

lookup *binding_route_dlsym(void *handle, const char *name, const char *unused, const void *caller);
lookup *binding_route_dlvsym(void *handle, const char *name, const char *version,
                             const void *caller);

static const char bound_prefixes[][12] = {
    "io_uring_", "__io_uring_", "aio_", "lio_listio", "syscall", "hipFile", "cuFile", "hsa_init",
};

/* Not strncmp: sanitizers call dlsym while they are still replacing it. */
static bool starts_with(const char *name, const char *prefix)
{
    while (*prefix && *name == *prefix)
        name++, prefix++;
    return !*prefix;
}

static void *wrapper_named(const char *name)
{
    for (size_t i = 0; name && i < countof(bound_prefixes); i++) {
        if (starts_with(name, bound_prefixes[i]))
            return loaded_symbol(loaded_agent(), name);
    }
    return NULL;
}

static void *give_wrapper(void *handle, const char *name, const char *version)
{
    (void)handle, (void)version;
    return wrapper_named(name);
}

/* Fails, and leaves dlerror() a message that names the symbol. */
static void *give_nothing(void *handle, const char *name, const char *version)
{
    (void)handle, (void)version;
    NEXT(dlsym)(RTLD_NEXT, name);
    return NULL;
}

static lookup *choose(lookup *real, void *wrapper, void *handle, const char *name,
                      const char *version, const void *caller)
{
    bool needed;
    void *target = binding_resolve(name, caller, &needed);

    if (!target)
        return handle == RTLD_NEXT || real(handle, name, version) == wrapper ? give_nothing : real;
    if (handle == RTLD_NEXT)
        return real;

    void *found = real(handle, name, version);

    if (found == wrapper)
        return needed || real(RTLD_NEXT, name, version) ? real : give_nothing;
    /* The wrapper of one copy of a library must not stand in for another. */
    return found == target ? give_wrapper : real;
}

static lookup *route(lookup *real, void *handle, const char *name, const char *version,
                     const void *caller)
{
    void *wrapper = wrapper_named(name);

    redirect_new_objects();
    if (likely(!wrapper))
        return real;

    int error = errno;
    lookup *chosen = choose(real, wrapper, handle, name, version, caller);

    errno = error;
    return chosen;
}

lookup *binding_route_dlsym(void *handle, const char *name, const char *unused, const void *caller)
{
    return route((lookup *)(void (*)(void))NEXT(dlsym), handle, name, unused, caller);
}

lookup *binding_route_dlvsym(void *handle, const char *name, const char *version,
                             const void *caller)
{
    return route(NEXT(dlvsym), handle, name, version, caller);
}
