/*
 * The calls that wait for a signal, or under a mask of their own. That mask goes to the kernel as
 * it is, since a thread that waits has no ticks to miss. A signalfd needs no wrapper: a tick is
 * handled on the way out of the kernel, before the thread can read anything.
 */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "lifecycle/agent.h"
#include "platform/next.h"
#include "sampling/hidden.h"
#include "sampling/sampler.h"

int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t bytes);
#if !__GLIBC_PREREQ(2, 35)
int epoll_pwait2(int fd, struct epoll_event *events, int capacity, const struct timespec *timeout,
                 const sigset_t *mask);
#endif

/* Meanwhile a signal that gets through is one that the program has let through. */
static uint64_t set_belief_aside(const sigset_t *mask)
{
    uint64_t believed = mask && agent_active() ? this_hidden.believed : 0;

    if (believed)
        this_hidden.believed = 0;
    return believed;
}

static int believe_again(uint64_t believed, int result)
{
    if (believed && agent_active())
        hidden_believe(believed);
    return result;
}

EXPORT int sigsuspend(const sigset_t *mask)
{
    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed, NEXT(sigsuspend)(mask));
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask)
{
    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed, NEXT(ppoll)(fds, count, timeout, mask));
}

EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                       const sigset_t *mask, size_t bytes)
{
    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed, NEXT(__ppoll_chk)(fds, count, timeout, mask, bytes));
}

EXPORT int pselect(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                   const struct timespec *timeout, const sigset_t *mask)
{
    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed,
                         NEXT(pselect)(count, readable, writable, exceptional, timeout, mask));
}

EXPORT int epoll_pwait(int fd, struct epoll_event *events, int capacity, int timeout,
                       const sigset_t *mask)
{
    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed, NEXT(epoll_pwait)(fd, events, capacity, timeout, mask));
}

EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int capacity,
                        const struct timespec *timeout, const sigset_t *mask)
{
    __typeof__(&epoll_pwait2) next = NEXT(epoll_pwait2);

    if (!next) {
        errno = ENOSYS;
        return -1;
    }

    uint64_t believed = set_belief_aside(mask);

    return believe_again(believed, next(fd, events, capacity, timeout, mask));
}

/* A tick can only have been waiting already, so trying again does not stretch the timeout. */
EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own;
    int signal;

    if (!info)
        info = &own;
    do
        signal = NEXT(sigtimedwait)(set, info, timeout);
    while ((signal == SIGURG || signal == SIGWINCH) && sampler_source(info) != TICK_NONE);
    if (signal > 0 && agent_active())
        hidden_resume();
    return signal;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *signal)
{
    int result;

    do
        result = sigtimedwait(set, NULL, NULL);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *signal = result;
    return 0;
}
