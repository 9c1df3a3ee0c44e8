/* The first and last things that an image does. No count depends on the last. */
#include "lifecycle/exit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "async/watch.h"
#include "gpu/events.h"
#include "lifecycle/attach.h"
#include "lifecycle/handoff.h"
#include "lifecycle/ownership.h"
#include "lifecycle/settings.h"
#include "platform/clock.h"
#include "platform/next.h"
#include "sampling/events.h"

static void end_image(bool exiting)
{
    async_image_ends();
    gpu_image_ends();
    sampling_image_ends(exiting);
}

void image_ends(void)
{
    end_image(false);
}

void process_exits(int status)
{
    if (!agent_active())
        return;

    int saved_errno = errno;
    struct rprof_process *process = segment.process;

    end_image(true);
    rprof_store(&process->exit_code, status & 0xff);
    rprof_store(&process->end_ns, clock_now());
    /* The state first: a launcher that leaves after we have seen its lock must find us exited. */
    if (__atomic_exchange_n(&process->state, RPROF_EXITED, __ATOMIC_SEQ_CST) != RPROF_EXITED)
        ownership_give_up();
    errno = saved_errno;
}

static void exit_handler(int status, void *unused)
{
    (void)unused;
    process_exits(status);
}

/* This may allocate, so it cannot be part of a start that the program's malloc has set off. */
static void register_exit_handler(void)
{
    static bool registered;

    if (agent_enabled() && !__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
        on_exit(exit_handler, NULL);
}

/* A handler that is registered this early runs after the program's, and after all destructors. */
__attribute__((constructor)) static void agent_loaded(void)
{
    int saved_errno = errno;

    register_exit_handler();
    if (agent_active())
        go_runtime_notice();
    handoff_hide();
    errno = saved_errno;
}

/* For a library whose constructor exits before ours has run. */
EXPORT void exit(int status)
{
    register_exit_handler();
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORT void quick_exit(int status)
{
    process_exits(status);
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    process_exits(status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
