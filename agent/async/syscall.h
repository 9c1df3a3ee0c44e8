/* System calls that the program makes by number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The same on every architecture, and missing from the oldest headers. */
enum {
    SYSCALL_URING_SETUP = 425,
    SYSCALL_URING_ENTER = 426,
    SYSCALL_URING_REGISTER = 427,
};

struct system_call {
    long number;
    long arguments[6];
    /* Makes the call as the program meant to, and returns a result or a negative errno. */
    long (*make)(const struct system_call *call);
    void *function; /* for `make` */
    uintptr_t caller;
};

/* Whether the call is one of io_uring's or of the kernel's aio. */
bool system_call_is_asynchronous(long number);

/* Makes and measures one that is. */
long system_call_measure(const struct system_call *call);
