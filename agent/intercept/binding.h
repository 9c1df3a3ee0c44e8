/*
 * Wrapping a library that the program may never load, may load privately (RTLD_LOCAL), may load in
 * two copies, or may reach through dlsym alone. All of this keeps errno and allocates nothing.
 *
 * Export the wrapper, and list the start of its name in wrappers/dlsym.c, so that dlsym gives it
 * out in place of the library's own function. Where a program would have found nothing, every
 * export is hidden from dlsym and from weak references.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#include "platform/compiler.h"

/*
 * The definition of `name`, a string constant, that a call from `caller` would have reached without
 * the agent; NULL if no loaded library has one.
 */
void *binding_target(const char *name, const void *caller);

/* In a wrapper: BOUND(cuFileRead)(handle, ...). Check for NULL first. */
#define BOUND(name) ((__typeof__(&(name)))binding_target(#name, __builtin_return_address(0)))

/* As binding_target(), for any string. */
void *binding_resolve(const char *name, const void *caller);

/* Whether a dlopen brought `caller` in, with a library that defines `name` among its dependencies.
 */
bool binding_is_private(const char *name, const void *caller);

/* Whether the object names that library as a dependency, or is that library. */
bool binding_needs(const struct link_map *object, const struct link_map *library);

const struct link_map *binding_object_at(const void *address);

/* The last of the objects that came with the program, which stay loaded and are all global. */
const struct link_map *binding_last_at_start(void);

extern INTERNAL uintptr_t binding_unload_count;

/* It changes whenever an object may have been unloaded. */
static inline uintptr_t binding_unloads(void)
{
    return __atomic_load_n(&binding_unload_count, __ATOMIC_RELAXED);
}

/* Not strncmp: sanitizers call dlsym while they are still replacing it. */
static inline bool name_starts_with(const char *name, const char *prefix)
{
    while (*prefix && *name == *prefix)
        name++, prefix++;
    return !*prefix;
}

/* Whether the export is no wrapper, but there for programs to look for. */
static inline bool binding_is_own_interface(const char *name)
{
    return name_starts_with(name, "ais_agent_");
}

/*
 * Exports `function` for references that ask for `name` in `version`, and for no others: neither
 * dlsym nor a weak reference sees it, and another library's function of that name stays its own.
 */
#define EXPORT_HIDDEN_VERSION(function, name, version)             \
    __asm__(".globl versioned." name "." version "\n"              \
            ".set versioned." name "." version ", " #function "\n" \
            ".symver versioned." name "." version ", " name "@" version)
