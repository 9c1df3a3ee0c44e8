#include "sampling/awaits.h"

#include "platform/clock.h"
#include "platform/token_bucket.h"
#include "python/python.h"
#include "sampling/stacks.h"
#include "sampling/waits.h"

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

struct loop_wait awaits_explain(rprof_ref stack, uint64_t start_ns)
{
    uint64_t waited_ns = python_event_loop(stack) ? clock_between(start_ns, clock_now()) : 0;
    struct writer *writer = waited_ns >= LONGEST_STRIDE_NS ? agent_writer() : NULL;
    struct loop_wait wait = {0};

    if (!writer)
        return wait;

    rprof_ref longer = awaits_stack(writer, stack, waited_ns);

    if (longer != stack)
        wait =
            (struct loop_wait){longer, python_awaits_sleep(writer), python_awaited_socket(writer)};
    writer_leave(writer);
    return wait;
}
