#include "signals/tick_signal.h"

#include <time.h>

#include "interrupted.h"
#include "signals/actions.h"
#include "signals/altstack.h"
#include "thread/thread.h"

/* A program can ask to block these, but never does. */
static const uint64_t never_blocked = 1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1) | GLIBC_SIGNALS;

static bool moved;
__thread struct tick_signal this_tick_signal;

static int chosen_signal(void)
{
    return rprof_acquire(&moved) ? SIGWINCH : SIGURG;
}

static void move(void)
{
    actions_borrow(SIGWINCH);
    rprof_release(&moved, true);
}

uint64_t tick_signal_program_mask(uint64_t real)
{
    uint64_t bit = signal_bit(this_tick_signal.signal);
    uint64_t others = this_tick_signal.believed & ~bit & ~never_blocked;

    return (real & others) == others ? real | (this_tick_signal.believed & bit) : real;
}

static void queue_again(const siginfo_t *info)
{
    long tid = kernel(SYS_gettid);

    /* The kernel lets a thread forge a signal only under its own id, which names its process too.
     */
    if (info->si_code == SI_TKILL)
        kernel(SYS_rt_tgsigqueueinfo, kernel(SYS_getpid), tid, info->si_signo, info);
    else
        kernel(SYS_rt_sigqueueinfo, tid, info->si_signo, info);
}

static bool is_pending(int signal)
{
    uint64_t pending = 0;

    kernel(SYS_rt_sigpending, &pending, sizeof(pending));
    return pending & signal_bit(signal);
}

bool tick_signal_discard(int signal, bool any)
{
    uint64_t bit = signal_bit(signal);
    struct timespec no_time = {0};
    siginfo_t info;

    while (kernel(SYS_rt_sigtimedwait, &bit, &info, &no_time, sizeof(bit)) == signal) {
        if (!any && !hooks.is_tick(&info)) {
            queue_again(&info);
            return true;
        }
    }
    return false;
}

static void release_signal(uint64_t *mask)
{
    int signal = this_tick_signal.signal;

    if (!signal)
        return;
    *mask = tick_signal_program_mask(*mask);
    this_tick_signal.signal = 0;
    hooks.stop_ticks();
    tick_signal_discard(signal, false);
}

static void borrow_signal(uint64_t *mask)
{
    int signal = chosen_signal();

    if (!this_tick_signal.wanted || !altstack_has_room() ||
        (*mask & signal_bit(signal) && is_pending(signal)))
        return;
    this_tick_signal.believed = *mask;
    this_tick_signal.signal = signal;
    *mask &= ~signal_bit(signal);
    hooks.start_ticks(signal);
}

void tick_signal_update(uint64_t *mask)
{
    if (this_tick_signal.signal != chosen_signal() || !this_tick_signal.wanted ||
        !altstack_has_room())
        release_signal(mask);
    if (!this_tick_signal.signal)
        borrow_signal(mask);
}

static void update_now(void)
{
    uint64_t mask = signals_block_all();

    tick_signal_update(&mask);
    signals_set_mask(mask);
}

void tick_signal_resume(void)
{
    if (unlikely(this_tick_signal.signal != chosen_signal()) && this_tick_signal.wanted &&
        altstack_has_room())
        update_now();
}

/* A program that blocks SIGURG but not SIGWINCH means to wait for it, as PostgreSQL does. */
static bool singles_out_the_signal(uint64_t mask)
{
    return mask & signal_bit(SIGURG) && !(mask & signal_bit(SIGWINCH));
}

void tick_signal_set_program_mask(uint64_t mask)
{
    this_tick_signal.believed = mask;
    if (singles_out_the_signal(mask) && chosen_signal() == SIGURG)
        move();
    tick_signal_resume();
}

void tick_signal_switch(void)
{
    move();
    tick_signal_resume();
}

void tick_signal_thread_starts(void)
{
    /* A forked child has inherited all but the timer. */
    if (this_tick_signal.signal) {
        hooks.start_ticks(this_tick_signal.signal);
        return;
    }

    uint64_t mask = signals_change(SIG_BLOCK, 0);

    this_tick_signal.wanted = true;
    if (mask & (signal_bit(SIGURG) | signal_bit(SIGWINCH)))
        tick_signal_set_program_mask(mask);
    else
        borrow_signal(&mask);
}

void tick_signal_thread_ends(void)
{
    this_tick_signal.wanted = false;
    update_now();
}

/* The program's own signal came while it believes it blocked: block it, and queue it again. */
static void hold_back(const siginfo_t *info, uint64_t *mask)
{
    if (!agent_active()) {
        *mask = tick_signal_program_mask(*mask);
        queue_again(info);
        return;
    }
    release_signal(mask);
    queue_again(info);
    move();
    borrow_signal(mask);
}

CPU_SIGNAL_HANDLER void tick_signal_handler(int signal, siginfo_t *info, void *context)
{
    uint64_t *mask = signal_word(&((ucontext_t *)context)->uc_sigmask);

    this_tick_signal.handler_runs++;
    if (hooks.is_tick(info)) {
        if (hooks.take_tick(info, context))
            tick_signal_update(mask);
    } else if (tick_signal_program_mask(*mask) & ~*mask & signal_bit(signal)) {
        hold_back(info, mask);
    } else {
        uint64_t believed = this_tick_signal.believed;

        actions_forward(signal, info, context);
        this_tick_signal.believed = believed;
    }
}

void tick_signal_reveal_mask(void)
{
    if (this_tick_signal.believed & signal_bit(this_tick_signal.signal))
        signals_set_mask(tick_signal_program_mask(signals_change(SIG_BLOCK, 0)));
}

void tick_signal_conceal_mask(void)
{
    if (this_tick_signal.believed & signal_bit(this_tick_signal.signal))
        signals_change(SIG_UNBLOCK, signal_bit(this_tick_signal.signal));
}

void tick_signal_before_exec(bool replaces_this_image)
{
    /* Or a tick could wait, blocked, for the new image. */
    if (replaces_this_image && agent_active() &&
        this_tick_signal.believed & signal_bit(this_tick_signal.signal)) {
        uint64_t mask = signals_block_all();

        release_signal(&mask);
        signals_set_mask(mask);
    }
    tick_signal_reveal_mask();
    actions_before_exec();
}

void tick_signal_after_exec(void)
{
    if (!agent_active())
        return;
    actions_after_exec();
    tick_signal_conceal_mask();
    tick_signal_resume();
}
