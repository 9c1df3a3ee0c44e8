/* setns, which may move the clocks in mid-run. */
#include <sched.h>

#include "platform/next.h"
#include "platform/signals.h"
#include "platform/time_namespace.h"
#include "thread/thread.h"

EXPORT int setns(int fd, int kinds)
{
    __auto_type next = NEXT(setns);

    if (!agent_active())
        return next(fd, kinds);

    /* No handler may read a clock before its offset is known. */
    uint64_t mask = signals_block_all();

    time_namespace_may_change();

    int result = next(fd, kinds);

    if (result == 0)
        time_namespace_follow(time_namespace);
    signals_set_mask(mask);
    return result;
}
