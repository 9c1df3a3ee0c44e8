/* The thread's real signal mask and actions, as the kernel has them. Safe in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "platform/kernel.h"

/* The two with which glibc cancels threads and changes their ids. */
#define GLIBC_SIGNALS (3ULL << 31)

static inline uint64_t signal_bit(int signal)
{
    return signal ? 1ULL << (signal - 1) : 0;
}

/* The kernel's 64 signals are the first word of a set. */
static inline uint64_t *signal_word(const sigset_t *set)
{
    return (uint64_t *)set->__val;
}

/* These return the mask as it was. */
static inline uint64_t signals_change(int how, uint64_t mask)
{
    uint64_t before = 0;

    kernel(SYS_rt_sigprocmask, how, &mask, &before, sizeof(mask));
    return before;
}

static inline uint64_t signals_block_all(void)
{
    return signals_change(SIG_BLOCK, UINT64_MAX);
}

static inline uint64_t signals_set_mask(uint64_t mask)
{
    return signals_change(SIG_SETMASK, mask);
}

struct kernel_action {
    sighandler_t handler;
    uint64_t flags;
    uintptr_t restorer;
    uint64_t mask;
};

/* SIG_DFL if the kernel does not say. */
static inline struct kernel_action signal_action(int signal)
{
    struct kernel_action action = {SIG_DFL};

    kernel(SYS_rt_sigaction, signal, NULL, &action, sizeof(action.mask));
    return action;
}

static inline bool is_handler(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}
