#include "sampling/waits.h"

__thread struct waits this_waits;

uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns)
{
    this_waits.stack_due_ns[kind] = UINT64_MAX;
    return now_ns;
}

void waits_take_sample(enum rprof_op op, rprof_ref file, uint64_t time_ns, uint64_t now_ns)
{
    (void)op, (void)file, (void)time_ns, (void)now_ns;
    this_waits.countdown_ns = INT64_MAX;
}
