/* The calls that set and read a thread's signal mask. */
#include <errno.h>

#include "platform/next.h"
#include "signals/tick_signal.h"
#include "thread/thread.h"

static uint64_t changed(int how, uint64_t mask, uint64_t change)
{
    if (how == SIG_SETMASK)
        return change;
    return how == SIG_BLOCK ? mask | change : mask & ~change;
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    bool tracked = agent_active() && set && this_tick_signal.wanted;
    sigset_t real, before;
    uint64_t change = 0;

    if (tracked) {
        real = *set;
        change = *signal_word(set);
        if (how != SIG_UNBLOCK)
            *signal_word(&real) &= ~signal_bit(this_tick_signal.signal);
        set = &real;
    }
    if (!previous)
        previous = &before;

    int error = NEXT(pthread_sigmask)(how, set, previous);

    if (error)
        return error;
    *signal_word(previous) = tick_signal_program_mask(*signal_word(previous));
    if (tracked && agent_active())
        tick_signal_set_program_mask(changed(how, *signal_word(previous), change));
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    int error = pthread_sigmask(how, set, previous);

    if (!error)
        return 0;
    errno = error;
    return -1;
}

/* Inside a handler that blocks the signal, a tick may be waiting. */
EXPORT int sigpending(sigset_t *set)
{
    int result = NEXT(sigpending)(set);
    int signal = agent_active() ? this_tick_signal.signal : 0;

    if (result == 0 && *signal_word(set) & signal_bit(signal) &&
        !tick_signal_discard(signal, false))
        *signal_word(set) &= ~signal_bit(signal);
    return result;
}

/* The older calls, which inside libc do not go through sigprocmask's wrapper. */

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int change_first_signals(int how, int mask)
{
    sigset_t set = {0}, before = {0};

    *signal_word(&set) = (unsigned)mask;
    sigprocmask(how, &set, &before);
    return (int)*signal_word(&before);
}

EXPORT int sigblock(int mask)
{
    return change_first_signals(SIG_BLOCK, mask);
}

EXPORT int sigsetmask(int mask)
{
    return change_first_signals(SIG_SETMASK, mask);
}

EXPORT int siggetmask(void)
{
    return change_first_signals(SIG_BLOCK, 0);
}

static int change_one_signal(int how, int signal)
{
    sigset_t set = {0};

    return NEXT(sigaddset)(&set, signal) == 0 ? sigprocmask(how, &set, NULL) : -1;
}

EXPORT int sighold(int signal)
{
    return change_one_signal(SIG_BLOCK, signal);
}

EXPORT int sigrelse(int signal)
{
    return change_one_signal(SIG_UNBLOCK, signal);
}
