/*
 * Making a wait again that only the agent's handler interrupted. Safe in a signal handler.
 *
 * Any handler ends poll() or sleep() with EINTR, also for a signal that the program ignores. A call
 * cannot tell whose handlers ran, so it is made again only if none of the program's could have. A
 * program that does handle a signal has to expect EINTR anyway.
 *
 *     struct retry retry = retry_begin(NULL, timeout_ms > 0);
 *
 *     do
 *         result = NEXT(poll)(fds, count, retry_ms_left(&retry, timeout_ms));
 *     while (retry_after(&retry, result));
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct retry {
    const sigset_t *mask;
    uint32_t handler_runs; /* the thread's count before the latest try */
    int saved_errno;
    uint64_t start_ns;  /* 0 if the call is not timed */
    uint64_t waited_ns; /* 0 during the first try */
    struct timespec left;
};

/* `mask` is the call's own, if it takes one. `timed` if its timeout has to be counted down. */
struct retry retry_begin(const sigset_t *mask, bool timed);

/* Whether to try again after that result: -1 and errno, or else an error number. */
bool retry_after(struct retry *retry, int result);
bool retry_after_error(struct retry *retry, int error);

/* The timeout for the next try. The first gets the program's own, unread. */
const struct timespec *retry_time_left(struct retry *retry, const struct timespec *timeout);
int retry_ms_left(const struct retry *retry, int timeout_ms);
