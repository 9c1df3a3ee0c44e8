/* System calls that the program makes by number. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include "platform/compiler.h"
#include "platform/kernel.h"

enum system_call_way {
    BY_LIBC,        /* syscall() */
    BY_LIBURING,    /* a function that takes no number, and returns a negative errno */
    BY_INSTRUCTION, /* of the program's own, which was redirected */
};

struct system_call {
    long number;
    long arguments[6];
    enum system_call_way way;
    void *function; /* that the program meant to call */
    uintptr_t caller;
};

/*
 * Makes the call as the program meant to, and returns a result or a negative errno. It is in line
 * because the processor may guess each return that follows a system call wrong.
 */
ALWAYS_INLINE long system_call_make(const struct system_call *call)
{
    const long *a = call->arguments;

    if (call->way == BY_INSTRUCTION)
        return cpu_syscall(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (call->way == BY_LIBURING)
        return ((int (*)(long, long, long, long, long, long))call->function)(a[0], a[1], a[2], a[3],
                                                                             a[4], a[5]);

    long result =
        ((long (*)(long, ...))call->function)(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);

    return unlikely(result == -1) ? -errno : result;
}

/* Whether the call is one of io_uring's or of the kernel's aio. */
bool system_call_is_asynchronous(long number);

/* Makes and measures one that is. */
long system_call_measure(const struct system_call *call);
