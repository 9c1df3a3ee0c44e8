#include "async/shield.h"

#include <errno.h>

#include "async/peek.h"
#include "async/syscall.h"
#include "async/unseen.h"
#include "async/watch.h"
#include "calls/state.h"
#include "restart.h"
#include "signals/actions.h"
#include "signals/tick_signal.h"

/* The flags of io_uring_enter. */
enum {
    ENTER_WAITS = 1 << 0,
    ENTER_REGISTERED = 1 << 4,
    ENTER_FLAGS = 0xff,
};

const void *shield_raise(struct shield *shield, const void *mask)
{
    uint64_t tick = signal_bit(this_tick_signal.signal);

    shield->blocked = 0;
    if (!tick || actions_program_handles(this_tick_signal.signal))
        return mask;
    if (!mask) {
        shield->blocked = tick & ~signals_change(SIG_BLOCK, tick);
        return NULL;
    }
    if (!peek_readable(mask, sizeof(shield->mask)))
        return mask;
    shield->mask = *signal_word(mask) | tick;
    return &shield->mask;
}

/*
 * A tick that falls due in such a handler comes when it returns, and then looks just like one that
 * ended the wait itself.
 */
static bool some_handler_blocks_ticks(void)
{
    for (int signal = 1; signal <= 64; signal++) {
        struct kernel_action action = signal_action(signal);

        if (signal != this_tick_signal.signal && is_handler(action.handler) &&
            (action.mask & signal_bit(this_tick_signal.signal)))
            return true;
    }
    return false;
}

static bool program_signal_may_have_come(const ucontext_t *context)
{
    uint64_t pending = 0;

    kernel(SYS_rt_sigpending, &pending, sizeof(pending));
    return (pending & ~*signal_word(&context->uc_sigmask)) || some_handler_blocks_ticks();
}

/* A wait that no wrapper saw has no shield, so the tick that ended it makes the call again. */
void shield_resume_wait(ucontext_t *context)
{
    long number, fd, flags, result;

    interrupted_call(context, &number, &fd, &flags, &result);
    if (result != -EINTR || !interrupted_system_call(context) ||
        ((unsigned)flags & (ENTER_WAITS | ENTER_REGISTERED | ~ENTER_FLAGS)) != ENTER_WAITS)
        return;
    /* A wrapped wait was shielded from ticks, unless the program handles the signal too. */
    if (this_io.call && !actions_program_handles(this_tick_signal.signal))
        return;
    if (number == SYSCALL_URING_ENTER)
        fd = descriptor_of_only_ring();
    if (fd >= 0 && descriptor_is_ring((int)fd) && !program_signal_may_have_come(context))
        interrupted_call_repeat(context, SYSCALL_URING_ENTER, fd);
}
