/*
 * Wrapping a library that the program may never load, may load privately (RTLD_LOCAL), may load in
 * two copies, or may reach through dlsym alone. All of this keeps errno and allocates nothing.
 *
 * Export the wrapper, and list the start of its name in lookup.c. dlsym then gives it out in place
 * of the library's own function, and hides it from a program that would have found nothing.
 */
#pragma once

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

/* As binding_target(), for any string. `needed` says whether the caller's object links to it. */
void *binding_resolve(const char *name, const void *caller, bool *needed);

/*
 * Exports `function` for references that ask for `name` in `version`, and for no others: neither
 * dlsym nor a weak reference sees it, and another library's function of that name stays its own.
 */
#define EXPORT_HIDDEN_VERSION(function, name, version)             \
    __asm__(".globl versioned." name "." version "\n"              \
            ".set versioned." name "." version ", " #function "\n" \
            ".symver versioned." name "." version ", " name "@" version)
