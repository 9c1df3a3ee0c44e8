#include "sampling/awaits.h"

#include "platform/token_bucket.h"
#include "python/python.h"
#include "sampling/stacks.h"
#include "thread/thread.h"

static const struct token_bucket show_bucket = {.interval_ns = 5 * 1000 * 1000, .burst = 16};

static __thread uint64_t show_budget_ns;

rprof_ref awaits_stack(struct writer *writer, rprof_ref stack, uint64_t waited_ns)
{
    rprof_ref longer = python_event_loop(stack);
    const struct awaited *awaited = longer ? python_awaited(writer, waited_ns) : NULL;

    if (!awaited || !awaited->count)
        return stack;
    for (unsigned i = 0; longer && i < awaited->count; i++)
        longer = stack_push(writer, longer, awaited->frames[i].origin, awaited->frames[i].address);
    return longer ? longer : stack;
}

void awaits_show(rprof_ref stack, uint64_t now_ns)
{
    if (now_ns < show_budget_ns || !python_event_loop(stack) ||
        !token_bucket_take(&show_budget_ns, show_bucket, now_ns))
        return;

    struct writer *writer = agent_writer();

    if (!writer)
        return;
    rprof_release(&this_thread.writer->slot->call_stack, awaits_stack(writer, stack, 0));
    writer_leave(writer);
}
