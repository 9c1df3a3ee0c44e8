/*
 * The calls that wait for a signal, or under a mask of their own. That mask goes to the kernel as
 * it is, since a thread that waits has no ticks to miss. A signalfd needs no wrapper: a tick is
 * handled on the way out of the kernel, before the thread can read anything.
 */
#include <errno.h>

#include "calls/polls.h"
#include "platform/next.h"
#include "sampling/sampler.h"
#include "signals/retry.h"
#include "signals/tick_signal.h"
#include "thread/thread.h"

int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t bytes);
#if !__GLIBC_PREREQ(2, 35)
int epoll_pwait2(int fd, struct epoll_event *events, int capacity, const struct timespec *timeout,
                 const sigset_t *mask);
#endif

struct suspension {
    struct retry retry;
    uint64_t believed;
};

/* Meanwhile a signal that gets through is one that the program has let through. */
static struct suspension suspend(const sigset_t *mask, bool timed)
{
    struct suspension suspension = {retry_begin(mask, timed),
                                    mask && agent_active() ? this_tick_signal.believed : 0};

    if (suspension.believed)
        this_tick_signal.believed = 0;
    return suspension;
}

static int resume(const struct suspension *suspension, int result)
{
    if (suspension->believed && agent_active())
        tick_signal_set_program_mask(suspension->believed);
    return result;
}

EXPORT int sigsuspend(const sigset_t *mask)
{
    struct suspension suspension = suspend(mask, false);
    struct io_call call;
    int result;

    signal_wait_begin(&call, CALLER);
    do
        result = NEXT(sigsuspend)(mask);
    while (retry_after(&suspension.retry, result));
    wait_end(&call);
    return resume(&suspension, result);
}

ALWAYS_INLINE int measured_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                                 const sigset_t *mask)
{
    struct suspension suspension = suspend(mask, timeout);
    struct io_call call;
    int result;

    poll_begin(&call, fds, count, patience_of(timeout), CALLER);
    do
        result = NEXT(ppoll)(fds, count, retry_time_left(&suspension.retry, timeout), mask);
    while (retry_after(&suspension.retry, result));
    return resume(&suspension, poll_end(&call, fds, count, result));
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask)
{
    return measured_ppoll(fds, count, timeout, mask);
}

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                       const sigset_t *mask, size_t bytes)
{
    if (bytes / sizeof(*fds) < count)
        return NEXT(__ppoll_chk)(fds, count, timeout, mask, bytes);
    return measured_ppoll(fds, count, timeout, mask);
}

EXPORT int pselect(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                   const struct timespec *timeout, const sigset_t *mask)
{
    struct selection selection = {count, {readable, writable, exceptional}};
    struct suspension suspension = suspend(mask, timeout);
    struct io_call call;
    int result;

    select_begin(&call, &selection, patience_of(timeout), CALLER);
    do
        result = NEXT(pselect)(count, readable, writable, exceptional,
                               retry_time_left(&suspension.retry, timeout), mask);
    while (retry_after(&suspension.retry, result));
    return resume(&suspension, select_end(&call, &selection, result));
}

EXPORT int epoll_pwait(int fd, struct epoll_event *events, int capacity, int timeout_ms,
                       const sigset_t *mask)
{
    struct suspension suspension = suspend(mask, timeout_ms > 0);
    struct io_call call;
    int result;

    epoll_begin(&call, fd, patience_of_ms(timeout_ms), CALLER);
    do
        result = NEXT(epoll_pwait)(fd, events, capacity,
                                   retry_ms_left(&suspension.retry, timeout_ms), mask);
    while (retry_after(&suspension.retry, result));
    return resume(&suspension, epoll_end(&call, fd, events, result));
}

EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int capacity,
                        const struct timespec *timeout, const sigset_t *mask)
{
    __typeof__(&epoll_pwait2) next = NEXT(epoll_pwait2);

    if (!next) {
        errno = ENOSYS;
        return -1;
    }

    struct suspension suspension = suspend(mask, timeout);
    struct io_call call;
    int result;

    epoll_begin(&call, fd, patience_of(timeout), CALLER);
    do
        result = next(fd, events, capacity, retry_time_left(&suspension.retry, timeout), mask);
    while (retry_after(&suspension.retry, result));
    return resume(&suspension, epoll_end(&call, fd, events, result));
}

static bool is_tick(int signal, const siginfo_t *info)
{
    return (signal == SIGURG || signal == SIGWINCH) && sampler_source(info) != TICK_NONE;
}

/* A tick can only have been waiting already, so skipping it does not stretch the timeout. */
static int take_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout,
                       uintptr_t caller)
{
    struct retry retry = retry_begin(NULL, timeout);
    struct io_call call;
    siginfo_t own;
    int signal;

    if (!info)
        info = &own;
    signal_wait_begin(&call, caller);
    do
        signal = NEXT(sigtimedwait)(set, info, retry_time_left(&retry, timeout));
    while (is_tick(signal, info) || retry_after(&retry, signal));
    wait_end(&call);
    if (signal > 0 && agent_active())
        tick_signal_resume();
    return signal;
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    return take_signal(set, info, timeout, CALLER);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return take_signal(set, info, NULL, CALLER);
}

EXPORT int sigwait(const sigset_t *set, int *signal)
{
    int result;

    do
        result = take_signal(set, NULL, NULL, CALLER);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *signal = result;
    return 0;
}
