#include "async/shield.h"

#include <errno.h>

#include "async/peek.h"
#include "async/syscall.h"
#include "async/unseen.h"
#include "async/watch.h"
#include "restart.h"
#include "sampling/actions.h"
#include "sampling/hidden.h"

/* The flags of io_uring_enter. */
enum {
    ENTER_WAITS = 1 << 0,
    ENTER_REGISTERED = 1 << 4,
    ENTER_FLAGS = 0xff,
};

const void *shield_raise(struct shield *shield, const void *mask)
{
    uint64_t tick = signal_bit(this_hidden.signal);

    shield->blocked = 0;
    if (!tick || actions_program_handles(this_hidden.signal))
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

void shield_lower(const struct shield *shield)
{
    if (shield->blocked)
        signals_change(SIG_UNBLOCK, shield->blocked);
}

/* A wait that no wrapper saw has no shield, so the tick that ended it makes the call again. */
void async_resume_wait(ucontext_t *context)
{
    long number, fd, flags, result;
    uint64_t pending = 0;

    interrupted_call(context, &number, &fd, &flags, &result);
    if (result != -EINTR || !interrupted_system_call(context) ||
        ((unsigned)flags & (ENTER_WAITS | ENTER_REGISTERED | ~ENTER_FLAGS)) != ENTER_WAITS)
        return;
    if (number == SYSCALL_URING_ENTER)
        fd = descriptor_of_only_ring();
    /* One of the program's own signals may have ended the wait too. */
    kernel(SYS_rt_sigpending, &pending, sizeof(pending));
    if (fd >= 0 && descriptor_is_ring((int)fd) && !(pending & ~*signal_word(&context->uc_sigmask)))
        interrupted_call_repeat(context, SYSCALL_URING_ENTER, fd);
}
