/*
 * A signal to the launcher's process group reaches the program too, and must not be passed on. Its
 * siginfo is the same as that of a signal to the launcher alone. So one more process sits in the
 * group with everything blocked: whatever is pending there, the program has had.
 */
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* 0 if there is none, and then nothing is ever seen */
    int socket;
};

/* Call it with all signals blocked. `arguments` is the tail of main's. */
void witness_start(struct witness *witness, char *const arguments[]);

/* Ask about each signal that arrives, so that none stays pending there. */
bool witness_saw(struct witness *witness, const struct signalfd_siginfo *signal);

void witness_dismiss(struct witness *witness);
