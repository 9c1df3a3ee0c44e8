/* The program's own actions for the signals that the sampler borrows. Safe in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Installs the agent's handler, once, and keeps the action that was there as the program's. */
void actions_borrow(int signal);

enum returned_signals {
    SIGNALS_UNHANDLED, /* the kernel then drops the ticks that are still to come */
    SIGNALS_ALL,
};

/* Puts the program's own actions back, for good. */
void actions_give_back(enum returned_signals which);

bool actions_program_handles(int signal);
/* Whether it has, or has had, a handler for any of these. That takes a system call for each. */
bool actions_program_may_handle(uint64_t signals);

/* Does what the program asked to have done on that signal. */
void actions_forward(int signal, siginfo_t *info, void *context);

/* Exec resets a handler, but a signal that was ignored stays so. */
void actions_before_exec(void);
void actions_after_exec(void);
