/*
 * A search takes about 100 us. So in a long run of short polls only some have one, drawn by their
 * length, and each of those stands for the polls up to the next.
 */
#include "calls/awaits.h"

#include "calls/descriptors.h"
#include "calls/state.h"
#include "platform/clock.h"
#include "platform/token_bucket.h"
#include "python/python.h"
#include "sampling/random.h"
#include "sampling/stacks.h"

enum {
    MEAN_STRIDE_NS = 10 * 1000 * 1000,
    MOST_OWED_NS = 32 * MEAN_STRIDE_NS,
};

static const struct token_bucket show_bucket = {.interval_ns = 20 * 1000 * 1000, .burst = 16};

static __thread struct {
    uint64_t show_budget_ns;
    uint64_t owed_ns; /* the searches are this much waiting ahead of their share */
    uint64_t generation;
    rprof_ref poll;
    struct loop_wait latest;
} loop;

/* 0 if there are none. */
static rprof_ref with_coroutines(struct writer *writer, rprof_ref poll, uint64_t waited_ns)
{
    const struct awaited *awaited = python_awaited(writer, waited_ns);
    rprof_ref stack = awaited && awaited->count ? python_event_loop(poll) : 0;

    for (unsigned i = 0; stack && i < awaited->count; i++)
        stack = stack_push(writer, stack, awaited->frames[i].origin, awaited->frames[i].address);
    return stack;
}

void awaits_show(const struct io_call *call)
{
    if (call->start_ns < loop.show_budget_ns || !python_event_loop(call->stack) ||
        !token_bucket_take(&loop.show_budget_ns, show_bucket, call->start_ns))
        return;

    struct writer *writer = agent_writer();
    rprof_ref stack = writer ? with_coroutines(writer, call->stack, 0) : 0;

    if (stack)
        rprof_release(&this_thread.writer->slot->call_stack, stack);
    io_leave(writer);
}

static struct loop_wait search(rprof_ref poll, uint64_t waited_ns)
{
    struct writer *writer = agent_writer();
    struct loop_wait wait = {writer ? with_coroutines(writer, poll, waited_ns) : 0};
    int socket = wait.stack ? python_awaited_socket(writer) : -1;

    wait.is_asleep = wait.stack && python_awaits_sleep(writer);
    io_leave(writer);

    const struct descriptor *entry = socket >= 0 ? descriptor_find(socket) : NULL;

    if (entry && entry->kind == RPROF_KIND_SOCKET)
        wait.file = entry->file;
    return wait;
}

struct loop_wait awaits_explain(const struct io_call *call)
{
    if (!python_event_loop(call->stack))
        return (struct loop_wait){0};

    uint64_t waited_ns = clock_between(call->start_ns, clock_now());

    if (waited_ns >= MEAN_STRIDE_NS)
        return search(call->stack, waited_ns);
    loop.owed_ns = clock_between(waited_ns, loop.owed_ns);
    if (loop.owed_ns < MOST_OWED_NS || loop.poll != call->stack ||
        loop.generation != call->generation) {
        loop.owed_ns += MEAN_STRIDE_NS / 2 + random_below(MEAN_STRIDE_NS);
        if (loop.owed_ns > MOST_OWED_NS + 2 * (uint64_t)MEAN_STRIDE_NS)
            loop.owed_ns = MOST_OWED_NS;
        loop.generation = call->generation;
        loop.poll = call->stack;
        loop.latest = search(call->stack, MEAN_STRIDE_NS);
    }
    return loop.latest;
}
