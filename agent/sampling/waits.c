/*
 * Sample points are scattered at random along the time that a thread spends in calls, and each
 * weighs the stride that led up to it. A call is thus hit in proportion to its length, and the
 * weights never add up to more than the time itself. A call longer than any stride is certain to be
 * hit, so it is taken out of the draw and weighs exactly its own time.
 */
#include "sampling/waits.h"

#include "platform/clock.h"
#include "python/python.h"
#include "sampling/hidden.h"
#include "sampling/part.h"
#include "sampling/places.h"
#include "sampling/random.h"
#include "sampling/sampler.h"
#include "sampling/stacks.h"
#include "sampling/timeline.h"

enum {
    SHORTEST_STRIDE_NS = 500 * 1000,
    LONGEST_STRIDE_NS = 1500 * 1000,

    /* Stacks at the start of calls on each kind of file: one in this time, after a burst. */
    STACK_PERIOD_NS = 4 * 1000 * 1000,
    STACK_BURST = 16,
    /* The first walk costs more than the agent's start, and most processes are over by now. */
    INFANCY_NS = 20 * 1000 * 1000,
};

__thread struct waits this_waits;

static void draw_stride(void)
{
    this_waits.stride_ns =
        (uint32_t)(SHORTEST_STRIDE_NS + random_below(LONGEST_STRIDE_NS - SHORTEST_STRIDE_NS));
    this_waits.countdown_ns += this_waits.stride_ns;
}

void waits_thread_starts(void)
{
    this_waits = (struct waits){0};
    draw_stride();
}

/* For a thread that does I/O but too little computing to get a tick. */
static void keep_house(uint64_t now_ns)
{
    timeline_poll(this_thread.tid, now_ns);
    sampler_poll(now_ns);
    hidden_resume();
}

static bool waits_for_input(enum rprof_kind kind)
{
    return this_thread.writer->slot->call_op == RPROF_OP_READ &&
           (kind == RPROF_KIND_PIPE || kind == RPROF_KIND_SOCKET || kind == RPROF_KIND_TERMINAL);
}

static bool too_young(enum rprof_kind kind, uint64_t now_ns)
{
    return clock_between(segment.header->monotonic_ns, now_ns) < INFANCY_NS &&
           !waits_for_input(kind);
}

/* A token bucket, kept as the instant at which it holds a token again. */
static bool spend_token(uint64_t *budget_ns, uint64_t now_ns)
{
    uint64_t full_ns = clock_between(STACK_BURST * STACK_PERIOD_NS, now_ns);

    if (now_ns < *budget_ns)
        return false;
    *budget_ns = (*budget_ns > full_ns ? *budget_ns : full_ns) + STACK_PERIOD_NS;
    return true;
}

uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns)
{
    struct rprof_writer *slot = this_thread.writer ? this_thread.writer->slot : NULL;
    struct writer *writer;

    if (slot && (slot->call_op == RPROF_OP_OPEN || slot->call_op == RPROF_OP_CLOSE))
        timeline_note_opener(this_thread.tid, now_ns);
    if (!slot || too_young(kind, now_ns) || !(writer = agent_writer()))
        return now_ns;

    struct sampling_part *part = sampling_part(writer);
    bool paid = part && spend_token(&part->stack_budget_ns[kind], now_ns);
    bool python = sampler_is_on() && !python_absent;
    rprof_ref stack = 0;
    struct frame line;

    if (paid && sampler_is_on())
        stack = stack_intern(writer, unwind_here(writer));
    else if (python && python_top_frame(writer, &line))
        stack = stack_of_frame(writer, "[incomplete]", line);
    rprof_release(&slot->call_stack, stack);
    /* A Python call is slow enough to afford its line every time. */
    this_waits.stack_due_ns[kind] = part && !python ? part->stack_budget_ns[kind] : 0;
    writer_leave(writer);
    if (!paid)
        return now_ns;
    keep_house(now_ns);
    return clock_now();
}

static uint64_t weigh(uint64_t time_ns)
{
    uint64_t weight_ns = 0;

    if (time_ns >= LONGEST_STRIDE_NS) {
        this_waits.countdown_ns += (int64_t)time_ns;
        return time_ns;
    }
    while (this_waits.countdown_ns < 0) {
        weight_ns += this_waits.stride_ns;
        draw_stride();
    }
    return weight_ns;
}

static bool on_storage(rprof_ref file)
{
    unsigned kind = file ? ((const struct rprof_file *)segment_at(file))->kind : RPROF_KIND_UNKNOWN;

    return kind == RPROF_KIND_FILE || kind == RPROF_KIND_BLOCK;
}

void waits_take_sample(enum rprof_op op, rprof_ref file, uint64_t time_ns, uint64_t now_ns)
{
    struct rprof_sample sample = {.op = op, .file = file, .io_samples = 1, .io_ns = weigh(time_ns)};
    struct writer *writer = sampler_is_on() ? agent_writer() : NULL;

    if (writer) {
        sample.stack = stack_intern(writer, unwind_here(writer));
        stack_weigh(writer, sample);
        writer_leave(writer);
        places_add(0, on_storage(file) ? sample.io_ns : 0);
    }
    keep_house(now_ns);
}
