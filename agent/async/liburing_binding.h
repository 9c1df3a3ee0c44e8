/*
 * liburing enters the kernel with instructions of its own, so its entry points are wrapped. Some
 * call others, and whether those calls pass through the wrappers depends on how it was linked:
 * everything that a wrapper does may therefore be done twice.
 */
#pragma once

#include "async/ring.h"
#include "intercept/binding.h"

/* In wrap_NAME: the function that it hides. */
#define LIBURING(name) \
    ((__typeof__(&wrap_##name))binding_target(#name, __builtin_return_address(0)))

#define WRAPPER static __attribute__((used))

#define EXPORT_SINCE(name, version) EXPORT_HIDDEN_VERSION(wrap_##name, #name, "LIBURING_" version)

/* liburing-ffi began with 2.4, and gives that version to all that is older. */
#define EXPORT_EARLY(name, version) \
    EXPORT_SINCE(name, version);    \
    EXPORT_SINCE(name, "2.4")

/* Starts to observe a ring that the library has mapped. */
struct ring *ring_adopt(const struct io_uring *uring, int fd);

/* The ring, which is not locked, or NULL. Needs agent_active(). */
ALWAYS_INLINE struct ring *ring_of(const struct io_uring *uring)
{
    struct ring *ring = (struct ring *)registry_find(&ring_registry, (uintptr_t)uring->sq.khead);

    return likely(ring && ring->through_library && uring->sq.khead)
               ? ring
               : ring_adopt(uring, uring->ring_fd);
}
