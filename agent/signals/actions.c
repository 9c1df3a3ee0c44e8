#include "signals/actions.h"

#include <ucontext.h>

#include "platform/next.h"
#include "signals/tick_signal.h"
#include "thread/thread.h"

/* libc's own, by a name that is not wrapped and so needs no lookup at start-up. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *previous);
sighandler_t bsd_signal(int signal, sighandler_t handler);

enum {
    RESTORER_FLAG = 0x04000000, /* libc adds it on some processors */
};

static struct loan {
    bool borrowed;
    bool interrupts; /* by siginterrupt() */
    struct sigaction program;
} loans[2];

/* What was added to each handler's mask, as bits of `borrowable`. */
static uint32_t added_to_mask[NSIG];
static const uint32_t borrowable = 1 << (SIGURG - 1) | 1 << (SIGWINCH - 1);

/* A handler may have removed itself by the time that the call which it interrupted returns. */
static uint64_t ever_handled;

static struct loan *loan_of(int signal)
{
    struct loan *loan = &loans[signal == SIGWINCH];

    return (signal == SIGURG || signal == SIGWINCH) && rprof_acquire(&loan->borrowed) ? loan : NULL;
}

static void note_handler(int signal, sighandler_t handler)
{
    if (signal > 0 && signal < NSIG && is_handler(handler))
        __atomic_fetch_or(&ever_handled, signal_bit(signal), __ATOMIC_RELAXED);
}

/* The program's own signals must interrupt calls, and choose their stack, as it asked. */
static void install(int signal, const struct sigaction *program, struct sigaction *previous)
{
    int flags = is_handler(program->sa_handler) ? program->sa_flags : ~0;
    struct sigaction ours = {.sa_sigaction = tick_signal_handler,
                             .sa_flags = SA_SIGINFO | (flags & (SA_RESTART | SA_ONSTACK))};

    *signal_word(&ours.sa_mask) = UINT64_MAX;
    __sigaction(signal, &ours, previous);
}

void actions_borrow(int signal)
{
    struct loan *loan = &loans[signal == SIGWINCH];
    struct sigaction previous = {0};

    if (rprof_acquire(&loan->borrowed))
        return;
    install(signal, &previous, &previous);
    if (previous.sa_sigaction == tick_signal_handler)
        return;
    loan->program = previous;
    note_handler(signal, previous.sa_handler);
    rprof_release(&loan->borrowed, true);
    if (is_handler(previous.sa_handler))
        install(signal, &previous, NULL);
}

void actions_forward(int signal, siginfo_t *info, void *context)
{
    struct sigaction *program = &loans[signal == SIGWINCH].program;
    sighandler_t handler = rprof_acquire(&program->sa_handler);
    uint64_t mask = *signal_word(&((ucontext_t *)context)->uc_sigmask);

    if (!is_handler(handler))
        return;
    mask |= *signal_word(&program->sa_mask);
    if (!(program->sa_flags & SA_NODEFER))
        mask |= signal_bit(signal);
    if (program->sa_flags & SA_RESETHAND && agent_active()) {
        program->sa_handler = SIG_DFL;
        install(signal, program, NULL);
    }
    signals_set_mask(mask);
    /* The kernel too passes three arguments, whatever the handler declares. */
    ((void (*)(int, siginfo_t *, void *))(void (*)(void))handler)(signal, info, context);
}

bool actions_program_handles(int signal)
{
    const struct loan *loan = loan_of(signal);

    return loan && is_handler(loan->program.sa_handler);
}

/* A runtime may have installed one with its own system call. */
static bool kernel_has_handler(int signal)
{
    sighandler_t handler = signal_action(signal).handler;

    return is_handler(handler) && (uintptr_t)handler != (uintptr_t)tick_signal_handler;
}

bool actions_program_may_handle(uint64_t signals)
{
    if (signals & rprof_load(&ever_handled))
        return true;
    for (int signal = 1; signal < NSIG; signal++) {
        if (signals & signal_bit(signal) && kernel_has_handler(signal))
            return true;
    }
    return false;
}

static bool ignored_by_program(int signal)
{
    const struct loan *loan = loan_of(signal);

    return loan && loan->program.sa_handler == SIG_IGN;
}

static void ignore_really(int signal)
{
    struct sigaction present;

    /* A vfork child may have set an action of its own. */
    if (ignored_by_program(signal) && __sigaction(signal, NULL, &present) == 0 &&
        present.sa_sigaction == tick_signal_handler)
        __sigaction(signal, &loan_of(signal)->program, NULL);
}

static void give_back(int signal, enum returned_signals which)
{
    struct loan *loan = loan_of(signal);

    if (!loan || (which == SIGNALS_UNHANDLED && is_handler(loan->program.sa_handler)))
        return;
    if (!kernel_has_handler(signal))
        __sigaction(signal, &loan->program, NULL);
    rprof_release(&loan->borrowed, false);
}

void actions_give_back(enum returned_signals which)
{
    give_back(SIGURG, which);
    give_back(SIGWINCH, which);
}

void actions_before_exec(void)
{
    ignore_really(SIGURG);
    ignore_really(SIGWINCH);
}

void actions_after_exec(void)
{
    if (ignored_by_program(SIGURG))
        install(SIGURG, &loan_of(SIGURG)->program, NULL);
    if (ignored_by_program(SIGWINCH))
        install(SIGWINCH, &loan_of(SIGWINCH)->program, NULL);
}

static void replace_borrowed(int signal, struct loan *loan, struct sigaction action)
{
    uint64_t mask = signals_block_all();
    struct sigaction ours;

    install(signal, &action, &ours);
    action.sa_flags |= ours.sa_flags & RESTORER_FLAG;
    action.sa_restorer = ours.sa_restorer;
    *signal_word(&action.sa_mask) &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
    loan->program = action;
    if (!is_handler(action.sa_handler))
        tick_signal_discard(signal, true);
    signals_set_mask(mask);
}

/*
 * A tick must not land on top of a handler that is using a small signal stack. One with SA_NODEFER
 * is left alone: it may leave by longjmp, and keep its mask.
 */
static int set_other_action(int signal, const struct sigaction *action, struct sigaction *previous)
{
    uint32_t added_before = added_to_mask[signal], added = 0;
    struct sigaction guarded;

    if (action && (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK && loan_of(SIGURG) &&
        agent_active()) {
        guarded = *action;
        added = borrowable & ~*signal_word(&action->sa_mask);
        *signal_word(&guarded.sa_mask) |= added;
        action = &guarded;
    }
    if (NEXT(sigaction)(signal, action, previous) != 0)
        return -1;
    if (previous && previous->sa_flags & SA_ONSTACK)
        *signal_word(&previous->sa_mask) &= ~(uint64_t)added_before;
    if (action && added != added_before && agent_active())
        added_to_mask[signal] = added;
    return 0;
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *previous)
{
    bool active = agent_active();
    struct loan *loan = loan_of(signal);

    if (signal <= 0 || signal >= NSIG)
        return NEXT(sigaction)(signal, action, previous);
    if (action)
        note_handler(signal, action->sa_handler);
    if (!loan)
        return set_other_action(signal, action, previous);

    struct sigaction before = loan->program;

    if (!active) {
        if (NEXT(sigaction)(signal, action, previous) != 0)
            return -1;
        if (previous && previous->sa_sigaction != tick_signal_handler)
            return 0;
    } else if (action) {
        if (signal == SIGURG && is_handler(action->sa_handler))
            tick_signal_switch();
        replace_borrowed(signal, loan, *action);
    }
    if (previous)
        *previous = before;
    return 0;
}

/* The older calls, which inside libc do not go through sigaction's wrapper. */

static bool is_borrowed(int signal)
{
    agent_active();
    return loan_of(signal);
}

static sighandler_t set_handler(int signal, sighandler_t handler, int flags, uint64_t mask)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;

    *signal_word(&action.sa_mask) = mask;
    return sigaction(signal, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    note_handler(number, handler);
    if (!is_borrowed(number) || handler == SIG_ERR)
        return NEXT(signal)(number, handler);
    return set_handler(number, handler, loan_of(number)->interrupts ? 0 : SA_RESTART,
                       signal_bit(number));
}

EXPORT sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORT sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

/* What signal() stands for in a program built as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    note_handler(number, handler);
    if (!is_borrowed(number) || handler == SIG_ERR)
        return NEXT(__sysv_signal)(number, handler);
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, 0);
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

EXPORT int sigignore(int number)
{
    if (!is_borrowed(number))
        return NEXT(sigignore)(number);
    return set_handler(number, SIG_IGN, 0, 0) == SIG_ERR ? -1 : 0;
}

EXPORT int siginterrupt(int number, int interrupts)
{
    struct sigaction action;

    if (!is_borrowed(number))
        return NEXT(siginterrupt)(number, interrupts);
    loan_of(number)->interrupts = interrupts;
    sigaction(number, NULL, &action);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    sigset_t set = {0}, before;

    note_handler(number, handler);
    if (!is_borrowed(number) || handler == SIG_ERR)
        return NEXT(sigset)(number, handler);

    sighandler_t previous = handler == SIG_HOLD ? loan_of(number)->program.sa_handler
                                                : set_handler(number, handler, 0, 0);

    *signal_word(&set) = signal_bit(number);
    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &before);
    return *signal_word(&before) & signal_bit(number) ? SIG_HOLD : previous;
}
