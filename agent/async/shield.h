/*
 * Keeping the sampler's ticks out of io_uring_enter.
 *
 * Every other call meets a tick only on its way out of the kernel. This one runs the thread's
 * deferred work while it waits, the timer's included, and would then end early with EINTR.
 */
#pragma once

#include <stdint.h>

#include "platform/compiler.h"
#include "platform/signals.h"

struct shield {
    uint64_t blocked; /* what was blocked for the call, and is to be unblocked */
    uint64_t mask;
};

/*
 * Before a call that may sleep. `mask` is the signal mask that the program wants for the call, or
 * NULL; the result is the one to pass in its place. Needs agent_active().
 */
const void *shield_raise(struct shield *shield, const void *mask);

ALWAYS_INLINE void shield_lower(const struct shield *shield)
{
    if (shield->blocked)
        signals_change(SIG_UNBLOCK, shield->blocked);
}

/* At each tick of the timer, with every signal blocked: undoes an EINTR that it caused. */
void shield_resume_wait(ucontext_t *context);
