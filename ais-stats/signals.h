/* The command takes its signals from a descriptor, in its one loop. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

struct signals {
    int fd;
    sigset_t original_mask;
    struct sigaction original_child_action;
};

/* Takes every signal, for a launcher; else those that end a reader or resize its screen. */
bool signals_take(struct signals *signals, bool all);
bool signals_next(const struct signals *signals, struct signalfd_siginfo *signal);

/* Puts back what the command inherited: in the program, and before a write that may block. */
void signals_restore(const struct signals *signals);

/* Whether the program has missed a signal that was meant for it. */
bool signals_should_pass_on(const struct signalfd_siginfo *signal, pid_t program);

static inline bool is_job_control_stop(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* Stops the command as that signal does, unless its stopped child, if not 0, has gone on. */
void signals_stop_self(int signal, pid_t program);
