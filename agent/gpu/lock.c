#include "gpu/lock.h"

#include <errno.h>
#include <linux/futex.h>

#include "platform/kernel.h"
#include "thread/thread.h"

enum {
    FREE,
    HELD,
    CONTENDED,
};

static uint32_t state;
static bool ever_taken;
static int saved_errno;
static __thread bool inside;

bool gpu_enter(void)
{
    uint32_t expected = FREE;

    if (!agent_active() || inside)
        return false;
    inside = true;
    if (unlikely(!rprof_load(&ever_taken)))
        rprof_store(&ever_taken, true);
    signal_fence();
    if (!__atomic_compare_exchange_n(&state, &expected, HELD, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED)) {
        while (__atomic_exchange_n(&state, CONTENDED, __ATOMIC_ACQUIRE) != FREE)
            kernel(SYS_futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED);
    }
    saved_errno = errno;
    return true;
}

void gpu_leave(void)
{
    errno = saved_errno;
    if (__atomic_exchange_n(&state, FREE, __ATOMIC_RELEASE) == CONTENDED)
        kernel(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
    signal_fence();
    inside = false;
}

bool gpu_lock_forget(void)
{
    if (!ever_taken)
        return false;
    state = FREE;
    ever_taken = inside = false;
    return true;
}
