#include "signals/retry.h"

#include <errno.h>

#include "platform/clock.h"
#include "platform/nanoseconds.h"
#include "signals/actions.h"
#include "signals/tick_signal.h"
#include "thread/thread.h"

/* Handlers of these are there for faults, which a waiting thread does not make, or are glibc's. */
static const uint64_t not_expected =
    1 << (SIGILL - 1) | 1 << (SIGBUS - 1) | 1 << (SIGFPE - 1) | 1 << (SIGSEGV - 1) | GLIBC_SIGNALS;

struct retry retry_begin(const sigset_t *mask, bool timed)
{
    uint64_t start_ns = timed && agent_active() ? clock_now() : 0;

    return (struct retry){mask, this_tick_signal.handler_runs, errno, start_ns};
}

static COLD bool was_only_the_agent(struct retry *retry)
{
    if (retry->handler_runs == this_tick_signal.handler_runs || !agent_active())
        return false;
    retry->handler_runs = this_tick_signal.handler_runs;

    /* The kernel has read the call's mask, so that is no bad pointer. */
    uint64_t blocked = retry->mask ? *signal_word(retry->mask)
                                   : tick_signal_program_mask(signals_change(SIG_BLOCK, 0));

    if (actions_program_may_handle(~blocked & ~not_expected))
        return false;
    retry->waited_ns = retry->start_ns ? clock_between(retry->start_ns, clock_now()) : 0;
    errno = retry->saved_errno;
    return true;
}

bool retry_after_error(struct retry *retry, int error)
{
    return unlikely(error == EINTR) && was_only_the_agent(retry);
}

bool retry_after(struct retry *retry, int result)
{
    return unlikely(result == -1) && retry_after_error(retry, errno);
}

const struct timespec *retry_time_left(struct retry *retry, const struct timespec *timeout)
{
    if (likely(!retry->waited_ns))
        return timeout;

    struct timespec left = {timeout->tv_sec - (time_t)(retry->waited_ns / SECOND_NS),
                            timeout->tv_nsec - (long)(retry->waited_ns % SECOND_NS)};

    if (left.tv_nsec < 0)
        left = (struct timespec){left.tv_sec - 1, left.tv_nsec + SECOND_NS};
    retry->left = left.tv_sec < 0 ? (struct timespec){0} : left;
    return &retry->left;
}

int retry_ms_left(const struct retry *retry, int timeout_ms)
{
    if (likely(!retry->waited_ns))
        return timeout_ms;
    return (int)clock_between(retry->waited_ns / MILLISECOND_NS, timeout_ms);
}
