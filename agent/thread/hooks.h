/*
 * The only way from a layer to one above it. The table is constant and stands in lifecycle/hooks.c,
 * so it is ready before any constructor has run. Each hook is safe in a signal handler.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "platform/compiler.h"

struct hooks {
    /* Starts the agent, a forked child's segment or this thread, whichever is due. Keeps errno. */
    bool (*attach)(void);

    /* For the stack walker. */
    const struct interpreter_ops *interpreter;

    /* For the signal that the sampler borrows. */
    void (*start_ticks)(int signal);
    void (*stop_ticks)(void);
    bool (*is_tick)(const siginfo_t *info);
    /* From the handler, with every signal blocked. False if the thread takes no samples now. */
    bool (*take_tick)(const siginfo_t *info, ucontext_t *context);

    /* For the sampler: the work of others that rides on each tick of a thread's timer. */
    void (*timer_ticked)(ucontext_t *context);

    /* For syscall(): the calls that start, replace, confine and end processes. */
    bool (*process_syscall)(long number, const long arguments[6], long *result);
};

extern INTERNAL const struct hooks hooks;
