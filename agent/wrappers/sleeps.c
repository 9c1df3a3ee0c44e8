/* The waits that SA_RESTART does not restart. Those that take a mask are in suspend.c. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <threads.h>
#include <unistd.h>

#include "calls/wait.h"
#include "platform/clock.h"
#include "platform/next.h"
#include "sampling/sampler.h"
#include "signals/retry.h"
#include "thread/thread.h"

int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t bytes);

/* A loop that sleeps in step with the kernel's tick may never be met by one. */
static struct retry begin_wait(bool timed)
{
    if (agent_active())
        sampler_poll(clock_now());
    return retry_begin(NULL, timed);
}

EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    struct retry retry = begin_wait(timeout_ms > 0);
    int result;

    do
        result = NEXT(poll)(fds, count, retry_ms_left(&retry, timeout_ms));
    while (retry_after(&retry, result));
    return result;
}

EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int timeout_ms, size_t bytes)
{
    if (bytes / sizeof(*fds) < count)
        return NEXT(__poll_chk)(fds, count, timeout_ms, bytes);
    return poll(fds, count, timeout_ms);
}

/* The kernel counts this timeout down itself. */
EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                  struct timeval *timeout)
{
    struct retry retry = begin_wait(false);
    int result;

    do
        result = NEXT(select)(count, readable, writable, exceptional, timeout);
    while (retry_after(&retry, result));
    return result;
}

EXPORT int epoll_wait(int fd, struct epoll_event *events, int capacity, int timeout_ms)
{
    struct retry retry = begin_wait(timeout_ms > 0);
    int result;

    do
        result = NEXT(epoll_wait)(fd, events, capacity, retry_ms_left(&retry, timeout_ms));
    while (retry_after(&retry, result));
    return result;
}

EXPORT int pause(void)
{
    struct retry retry = begin_wait(false);
    int result;

    do
        result = NEXT(pause)();
    while (retry_after(&retry, result));
    return result;
}

/* `left` may be `time` itself, so these three go on with the kernel's count of what is left. */
EXPORT int nanosleep(const struct timespec *time, struct timespec *left)
{
    struct retry retry = begin_wait(false);
    int result;

    left = left ? left : &retry.left;
    while (retry_after(&retry, result = NEXT(nanosleep)(time, left)))
        time = left;
    return result;
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                           struct timespec *left)
{
    struct retry retry = begin_wait(false);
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
    struct retry retry = begin_wait(false);
    int result;

    left = left ? left : &retry.left;
    while ((result = NEXT(thrd_sleep)(time, left)) == -1 && retry_after_error(&retry, EINTR))
        time = left;
    return result;
}

EXPORT int usleep(useconds_t microseconds)
{
    struct timespec time = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    struct retry retry = begin_wait(true);
    int result = NEXT(usleep)(microseconds);

    return retry_after(&retry, result) ? nanosleep(retry_time_left(&retry, &time), NULL) : result;
}

/* In its last second, only errno shows that it was interrupted. */
EXPORT unsigned sleep(unsigned seconds)
{
    struct timespec left = {.tv_sec = seconds};
    struct retry retry = begin_wait(true);

    errno = 0;
    seconds = NEXT(sleep)(seconds);
    if (retry_after_error(&retry, errno))
        return nanosleep(retry_time_left(&retry, &left), &left) == 0 ? 0 : (unsigned)left.tv_sec;
    if (!errno)
        errno = retry.saved_errno;
    return seconds;
}
