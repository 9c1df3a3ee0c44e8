/*
 * Wrapping a library that the program may never load, may load privately (RTLD_LOCAL), may load in
 * two copies, or may reach through dlsym alone. All of this keeps errno and allocates nothing.
 *
 * A wrapper is exported as usual. dlsym gives it out in place of the library's own function, and
 * hides it while no library defines the name.
 */
#pragma once

#include <stddef.h>

#include "platform/compiler.h"

struct binding {
    const char *name;
    void *wrapper;
};

/* What dlsym must know of. Each list ends at a binding without a name. */
extern INTERNAL const struct binding uring_bindings[];
extern INTERNAL const struct binding gpu_bindings[];

/*
 * The definition of `name`, a string constant, that a call from `caller` would have reached without
 * the agent; NULL if no loaded library has one.
 */
void *binding_target(const char *name, const void *caller);

/* In a wrapper: BOUND(cuFileRead)(handle, ...). Check for NULL first. */
#define BOUND(name) ((__typeof__(&(name)))binding_target(#name, __builtin_return_address(0)))

/* After a library may have been unloaded. */
void binding_forget(void);
