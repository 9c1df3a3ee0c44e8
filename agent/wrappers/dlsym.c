/*
 * dlsym and dlvsym. Their answer depends on who calls, through RTLD_NEXT and the caller's scope, so
 * the entry points in arch/ ask here where to go, and jump there with the return address intact.
 */
#include <dlfcn.h>
#include <errno.h>

#include "async/redirect.h"
#include "intercept/binding.h"
#include "intercept/weak_references.h"
#include "platform/loaded.h"
#include "platform/next.h"

/* dlsym ignores the third argument. */
typedef void *lookup(void *handle, const char *name, const char *version);

lookup *binding_route_dlsym(void *handle, const char *name, const char *unused, const void *caller);
lookup *binding_route_dlvsym(void *handle, const char *name, const char *version,
                             const void *caller);

/* The wrappers that stand in for a function which is looked up in its own library. */
static const char bound_prefixes[][12] = {
    "io_uring_",   "__io_uring_", "aio_",        "lio_listio",  "syscall", "hipFile", "cuFile",
    "rocprofiler", "hsa_init",    "pidfd_spawn", "posix_spawn", "exec",    "fexecve", "system",
    "popen",       "malloc",      "calloc",      "realloc",     "free",
};

static bool is_bound(const char *name)
{
    for (size_t i = 0; i < countof(bound_prefixes); i++) {
        if (name_starts_with(name, bound_prefixes[i]))
            return true;
    }
    return false;
}

static void *give_wrapper(void *handle, const char *name, const char *version)
{
    (void)handle, (void)version;
    return loaded_symbol(loaded_agent(), name);
}

/* Fails, and leaves dlerror() a message that names the symbol. */
static void *give_nothing(void *handle, const char *name, const char *version)
{
    (void)handle, (void)version;
    NEXT(dlsym)(RTLD_NEXT, name);
    return NULL;
}

/* The HSA runtime looks for its tools by these names. */
static bool is_tool_search(const char *name, const void *caller)
{
    if (!name_starts_with(name, "On") && !name_starts_with(name, "HSA_"))
        return false;

    const struct link_map *object = binding_object_at(caller);

    return object && loaded_symbol(object, "hsa_shut_down");
}

static lookup *choose(lookup *real, void *wrapper, void *handle, const char *name,
                      const char *version, const void *caller)
{
    void *found = handle == RTLD_NEXT ? wrapper : real(handle, name, version);

    /* The wrapper of one copy of a library must not stand in for another. */
    if (found != wrapper)
        return found && is_bound(name) && found == binding_resolve(name, caller) ? give_wrapper
                                                                                 : real;
    if (handle == loaded_agent() || real(RTLD_NEXT, name, version) || is_tool_search(name, caller))
        return real;
    return (handle == RTLD_DEFAULT || handle == RTLD_NEXT) && binding_is_private(name, caller)
               ? real
               : give_nothing;
}

static lookup *route(lookup *real, void *handle, const char *name, const char *version,
                     const void *caller)
{
    void *wrapper = name ? loaded_symbol(loaded_agent(), name) : NULL;
    int error = errno;

    redirect_new_objects();
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        weak_references_settle_late(handle);
    if (unlikely(wrapper) && !binding_is_own_interface(name))
        real = choose(real, wrapper, handle, name, version, caller);
    errno = error;
    return real;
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
