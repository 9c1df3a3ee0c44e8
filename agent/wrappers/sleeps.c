/* The waits that SA_RESTART does not restart. Those that take a mask are in suspend.c. */
#include <errno.h>
#include <sched.h>
#include <threads.h>
#include <unistd.h>

#include "calls/polls.h"
#include "platform/next.h"
#include "sampling/waits.h"
#include "signals/retry.h"

int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t bytes);

ALWAYS_INLINE int measured_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    struct retry retry = retry_begin(NULL, timeout_ms > 0);
    struct io_call call;
    int result;

    poll_begin(&call, fds, count, patience_of_ms(timeout_ms), CALLER);
    do
        result = NEXT(poll)(fds, count, retry_ms_left(&retry, timeout_ms));
    while (retry_after(&retry, result));
    return poll_end(&call, fds, count, result);
}

EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    return measured_poll(fds, count, timeout_ms);
}

EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t bytes)
{
    if (bytes / sizeof(*fds) < count)
        return NEXT(__poll_chk)(fds, count, timeout_ms, bytes);
    return measured_poll(fds, count, timeout_ms);
}

/* The kernel counts this timeout down itself. */
EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                  struct timeval *timeout)
{
    struct selection selection = {count, {readable, writable, exceptional}};
    struct retry retry = retry_begin(NULL, false);
    struct io_call call;
    int result;

    select_begin(&call, &selection, patience_of(timeout), CALLER);
    do
        result = NEXT(select)(count, readable, writable, exceptional, timeout);
    while (retry_after(&retry, result));
    return select_end(&call, &selection, result);
}

EXPORT int epoll_wait(int fd, struct epoll_event *events, int capacity, int timeout_ms)
{
    struct retry retry = retry_begin(NULL, timeout_ms > 0);
    struct io_call call;
    int result;

    epoll_begin(&call, fd, patience_of_ms(timeout_ms), CALLER);
    do
        result = NEXT(epoll_wait)(fd, events, capacity, retry_ms_left(&retry, timeout_ms));
    while (retry_after(&retry, result));
    return epoll_end(&call, fd, events, result);
}

EXPORT int pause(void)
{
    struct retry retry = retry_begin(NULL, false);
    struct io_call call;
    int result;

    signal_wait_begin(&call, CALLER);
    do
        result = NEXT(pause)();
    while (retry_after(&retry, result));
    wait_end(&call);
    return result;
}

/* `left` may be `time` itself, so these three go on with the kernel's count of what is left. */
static int sleep_through_ticks(const struct timespec *time, struct timespec *left)
{
    struct retry retry = retry_begin(NULL, false);
    int result;

    left = left ? left : &retry.left;
    while (retry_after(&retry, result = NEXT(nanosleep)(time, left)))
        time = left;
    return result;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *left)
{
    struct retry retry = retry_begin(NULL, false);
    struct io_call call;
    int error;

    left = left ? left : &retry.left;
    wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);
    while (retry_after_error(&retry, error = NEXT(clock_nanosleep)(clock, flags, time, left)))
        time = flags & TIMER_ABSTIME ? time : left;
    wait_end(&call);
    return error;
}

EXPORT int thrd_sleep(const struct timespec *time, struct timespec *left)
{
    struct retry retry = retry_begin(NULL, false);
    struct io_call call;
    int result;

    left = left ? left : &retry.left;
    wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);
    while ((result = NEXT(thrd_sleep)(time, left)) == -1 && retry_after_error(&retry, EINTR))
        time = left;
    wait_end(&call);
    return result;
}

EXPORT int nanosleep(const struct timespec *time, struct timespec *left)
{
    struct io_call call;

    wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);

    int result = sleep_through_ticks(time, left);

    wait_end(&call);
    return result;
}

EXPORT int usleep(useconds_t microseconds)
{
    struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    struct retry retry = retry_begin(NULL, true);
    struct io_call call;

    wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);

    int result = NEXT(usleep)(microseconds);

    if (retry_after(&retry, result))
        result = sleep_through_ticks(retry_time_left(&retry, &time), NULL);
    wait_end(&call);
    return result;
}

/* In its last second, only errno shows that it was interrupted. */
EXPORT unsigned sleep(unsigned seconds)
{
    struct timespec left = {.tv_sec = seconds};
    struct retry retry = retry_begin(NULL, true);
    struct io_call call;

    wait_begin(&call, RPROF_TIME_SLEEP, 0, CALLER);
    errno = 0;
    seconds = NEXT(sleep)(seconds);
    if (retry_after_error(&retry, errno))
        seconds = sleep_through_ticks(retry_time_left(&retry, &left), &left) ? left.tv_sec : 0;
    else if (!errno)
        errno = retry.saved_errno;
    wait_end(&call);
    return seconds;
}

/* A thread that waits by yielding may compute too little for a tick to find it. */
EXPORT int sched_yield(void)
{
    struct io_call call;

    wait_begin(&call, RPROF_TIME_THREAD,
               wait_object((struct object){RPROF_OBJECT_NAMED, "sched_yield"}), CALLER);

    int result = NEXT(sched_yield)();

    this_waits.yields++;
    wait_end(&call);
    return result;
}
