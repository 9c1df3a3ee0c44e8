/*
 * Sample points are scattered at random along the time that a thread spends in calls, and each
 * weighs the stride that led up to it. A call is thus hit in proportion to its length, and the
 * weights never add up to more than the time itself. A call longer than any stride is certain to be
 * hit, so it is taken out of the draw and weighs exactly its own time.
 */
#include "sampling/waits.h"

#include "platform/clock.h"
#include "platform/token_bucket.h"
#include "python/python.h"
#include "registers.h"
#include "sampling/holders.h"
#include "sampling/known_stacks.h"
#include "sampling/part.h"
#include "sampling/places.h"
#include "sampling/random.h"
#include "sampling/sampler.h"
#include "sampling/stacks.h"
#include "sampling/timeline.h"
#include "signals/altstack.h"
#include "signals/tick_signal.h"

enum {
    SHORTEST_STRIDE_NS = 500 * 1000,
    LONGEST_STRIDE_NS = 1500 * 1000,
    /* As a thread's time in short calls adds up, a sample waits for more strides, up to a limit. */
    SAMPLE_SHARE = 256,
    HEAVIEST_SAMPLE_NS = 16 * 1000 * 1000,
};

/* For stacks at the start of calls on each kind of file. */
static const struct token_bucket stack_bucket = {.interval_ns = 4 * 1000 * 1000, .burst = 16};

/* For the stacks of waits that are not known yet. */
static const struct token_bucket learning_bucket = {.interval_ns = 250 * 1000, .burst = 64};

__thread struct waits this_waits;

struct pending_sample {
    struct writer *writer;
    uint64_t now_ns;
    struct sample sample;         /* with no count, it is for the stack of the call in flight */
    uint64_t since_ns;            /* its start, if it weighs exactly its own time */
    uint64_t registers[4];        /* from the thread's own stack, which is far cheaper to read */
    struct standpoint standpoint; /* of the call in flight */
};

static void draw_stride(struct draw *draw)
{
    draw->stride_ns =
        (uint32_t)(SHORTEST_STRIDE_NS + random_below(LONGEST_STRIDE_NS - SHORTEST_STRIDE_NS));
    draw->countdown_ns += draw->stride_ns;
}

/* The draw passes on with the writer, or threads with little I/O would escape it. */
void waits_thread_starts(void)
{
    const struct sampling_part *part =
        this_thread.writer ? this_thread.writer->parts[PART_SAMPLING] : NULL;

    this_waits = part ? part->waits : (struct waits){0};
    if (!this_waits.io.stride_ns) {
        draw_stride(&this_waits.io);
        draw_stride(&this_waits.other);
    }
}

void waits_thread_ends(void)
{
    struct sampling_part *part = sampling_part(this_thread.writer);

    waits_wait_abandoned();
    if (part)
        part->waits = (struct waits){.io = this_waits.io, .other = this_waits.other};
}

static bool on_storage(rprof_ref file)
{
    unsigned kind = file ? ((const struct rprof_file *)segment_at(file))->kind : RPROF_KIND_UNKNOWN;

    return kind == RPROF_KIND_FILE || kind == RPROF_KIND_BLOCK;
}

static void publish(void *argument)
{
    struct pending_sample *pending = argument;
    struct sample *sample = &pending->sample;

    if (sampler_is_on() && !sample->stack)
        sample->stack =
            sample->count
                ? stack_intern(pending->writer, unwind_from(pending->writer, pending->registers))
                : known_stack_learn(pending->writer, pending->standpoint, pending->registers);
    if (!sample->count) {
        rprof_release(&this_thread.writer->slot->call_stack, sample->stack);
    } else if (sampler_is_on()) {
        sample_record(pending->writer, *sample);
        holders_refresh();
        holders_blame(pending->writer, *sample, pending->since_ns, 0);
        places_add(0, sample->op && on_storage(sample->object) ? sample->weight : 0);
    }
    timeline_poll(pending->now_ns);
}

/*
 * On the agent's stack, since a coroutine may have no room for it. Then leaves the writer, and does
 * what a tick would: this thread may compute too little to get one.
 */
static void record_on_altstack(struct pending_sample pending)
{
    uint64_t mask = signals_block_all();

    capture_registers(&pending.registers);
    altstack_run(publish, &pending);
    writer_leave(pending.writer);
    sampler_poll(pending.now_ns);
    tick_signal_update(&mask);
    signals_set_mask(mask);
}

static bool waits_for_input(enum rprof_kind kind)
{
    return this_thread.writer->slot->call_op == RPROF_OP_READ &&
           (kind == RPROF_KIND_PIPE || kind == RPROF_KIND_SOCKET || kind == RPROF_KIND_TERMINAL);
}

static bool is_young_at(uint64_t now_ns)
{
    return clock_between(segment.header->monotonic_ns, now_ns) < INFANCY_NS;
}

bool waits_process_is_young(void)
{
    return is_young_at(clock_now());
}

static bool too_young(enum rprof_kind kind, uint64_t now_ns)
{
    return is_young_at(now_ns) && !waits_for_input(kind);
}

uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns)
{
    struct rprof_writer *slot = this_thread.writer ? this_thread.writer->slot : NULL;
    struct writer *writer;

    if (!slot || too_young(kind, now_ns) || !(writer = agent_writer()))
        return now_ns;

    struct sampling_part *part = sampling_part(writer);
    bool paid = part && token_bucket_take(&part->stack_budget_ns[kind], stack_bucket, now_ns);
    bool python = sampler_is_on() && !python_absent;
    struct frame line;

    if (part && !paid)
        waits_put_off_stack(&part->stack_budget_ns[kind], now_ns);
    /* A Python call is slow enough to afford its line every time. */
    this_waits.stack_due_ns[kind] = part && !python ? part->stack_budget_ns[kind] : 0;
    if (paid) {
        struct pending_sample pending = {writer, now_ns};

        /* A tick must not take the walk for a part of the call, whose time will leave it out. */
        rprof_store(&slot->call_start_ns, 0);
        if (sampler_is_on()) {
            pending.standpoint = standpoint_here(writer, &line, slot->call_pc);
            pending.sample.stack = known_stack_find(writer, pending.standpoint);
        }
        record_on_altstack(pending);
        now_ns = clock_now();
        rprof_release(&slot->call_start_ns, now_ns);
        return now_ns;
    }
    if (python && python_top_frame(writer, &line))
        rprof_release(&slot->call_stack, stack_of_frame(writer, "[incomplete]", line));
    writer_leave(writer);
    return now_ns;
}

/* With too many new stacks at once, only the innermost line. */
static COLD rprof_ref take_new_stack(struct writer *writer, struct standpoint standpoint,
                                     uintptr_t caller)
{
    struct sampling_part *part = sampling_part(writer);
    struct frame line;

    if (!part || !token_bucket_take(&part->learning_budget_ns, learning_bucket, clock_now())) {
        if (python_absent || !python_top_frame(writer, &line))
            line = unwind_locate(writer, caller - 1);
        return stack_of_frame(writer, "[incomplete]", line);
    }
    return known_stack_learn_here(writer, standpoint);
}

rprof_ref waits_find_stack(const void *local, uintptr_t caller)
{
    struct writer *writer = sampler_is_on() ? agent_writer() : NULL;

    if (!writer)
        return 0;

    struct standpoint standpoint = standpoint_here(writer, local, caller);
    rprof_ref stack = known_stack_find(writer, standpoint);

    if (unlikely(!stack))
        stack = take_new_stack(writer, standpoint, caller);
    writer_leave(writer);
    return stack;
}

/* Returns 0 if the strides are left to a later sample. */
static uint64_t weigh(struct draw *draw, uint64_t time_ns)
{
    if (time_ns >= LONGEST_STRIDE_NS) {
        draw->countdown_ns += (int64_t)time_ns;
        return time_ns;
    }
    while (draw->countdown_ns < 0) {
        draw->unweighed_ns += draw->stride_ns;
        draw_stride(draw);
    }

    uint64_t weight_ns = draw->unweighed_ns;

    if (weight_ns < draw->weighed_ns / SAMPLE_SHARE && weight_ns < HEAVIEST_SAMPLE_NS)
        return 0;
    draw->weighed_ns += weight_ns;
    draw->unweighed_ns = 0;
    return weight_ns;
}

/* Of the call in which the countdown has run out. It has no writer if no sample is due. */
static struct pending_sample draw_sample(struct draw *draw, struct sample call)
{
    uint64_t since_ns = call.weight >= LONGEST_STRIDE_NS ? call.end_ns - call.weight : 0;

    call.count = 1;
    call.length_ns = since_ns ? call.weight : 0;
    call.weight = weigh(draw, call.weight);
    return (struct pending_sample){call.weight ? agent_writer() : NULL, call.end_ns, call,
                                   since_ns};
}

static void take_sample(struct draw *draw, struct sample call)
{
    struct pending_sample pending = draw_sample(draw, call);

    if (pending.writer)
        record_on_altstack(pending);
}

void waits_take_sample(enum rprof_op op, rprof_ref file, uint64_t time_ns, uint64_t now_ns)
{
    take_sample(&this_waits.io, (struct sample){RPROF_SAMPLE_IO, .object = file, .op = op,
                                                .weight = time_ns, .end_ns = now_ns});
}

ALWAYS_INLINE struct rprof_wait_time *wait_time(struct writer *writer, const struct sample *wait)
{
    struct sampling_part *part = sampling_part(writer);
    struct rprof_wait_time **time = part ? &part->wait_times[wait->cause][wait->estimated] : NULL;

    if (time && !*time &&
        (*time = writer_append(writer, RPROF_WAIT_TIMES, 0, sizeof(**time), NEED_SUMMARY))) {
        **time = (struct rprof_wait_time){wait->cause, wait->estimated};
        writer_publish(writer, RPROF_WAIT_TIMES);
    }
    return time ? *time : NULL;
}

void waits_add_time(struct writer *writer, const struct sample *wait)
{
    struct rprof_wait_time *time = wait_time(writer, wait);

    if (time) {
        rprof_add(&time->count, 1);
        rprof_add(&time->time_ns, wait->weight);
    }
}

/* Returns whether the countdown has run out. */
ALWAYS_INLINE bool count_wait(const struct sample *wait)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return false;
    this_waits.called_ns += wait->weight;
    waits_add_time(writer, wait);
    writer_leave(writer);
    if (!wait->stack && !wait->estimated && is_young_at(wait->end_ns))
        return false;
    this_waits.other.countdown_ns -= (int64_t)wait->weight;
    return this_waits.other.countdown_ns < 0;
}

void waits_wait_ended(struct sample wait)
{
    if (unlikely(count_wait(&wait)))
        take_sample(&this_waits.other, wait);
}

void waits_lock_won(const struct sample *wait, uintptr_t lock)
{
    if (likely(!count_wait(wait)) || !sampler_is_on())
        return;

    struct pending_sample pending = draw_sample(&this_waits.other, *wait);

    if (!pending.writer)
        return;
    sample_record(pending.writer, pending.sample);
    holders_blame(pending.writer, pending.sample, pending.since_ns, lock);
    writer_leave(pending.writer);
}

void waits_reserve_room(void)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return;
    wait_time(writer, &(struct sample){.cause = RPROF_TIME_LOCK});
    writer_chunk(writer, RPROF_WAIT_SAMPLES, RPROF_SEQLOCKED, sizeof(struct rprof_sample), 1,
                 NEED_ROW);
    if (sampler_is_on())
        log_reserve_room(writer);
    writer_leave(writer);
}

void waits_leave_out(uint64_t time_ns, uint64_t now_ns)
{
    uint64_t *start_ns = &this_thread.writer->slot->call_start_ns;
    uint64_t so_far_ns = clock_between(*start_ns, now_ns);

    time_ns = time_ns < so_far_ns ? time_ns : so_far_ns;
    rprof_store(start_ns, *start_ns + time_ns);
    /* The handler's stalls stay with the wait, and must not be estimated as well. */
    this_waits.called_ns += time_ns;
}

void waits_wait_abandoned(void)
{
    struct rprof_writer *slot = this_thread.writer ? this_thread.writer->slot : NULL;
    uint64_t start_ns = slot && !slot->call_op ? slot->call_start_ns : 0;

    if (!start_ns)
        return;

    uint64_t now_ns = clock_now();

    this_waits.abandoned_ns = now_ns;
    rprof_store(&slot->call_start_ns, 0);
    holders_stop_waiting();
    waits_lock_won(&(struct sample){RPROF_SAMPLE_WAIT, slot->call_stack, slot->call_file,
                                    .weight = clock_between(start_ns, now_ns), .end_ns = now_ns,
                                    .cause = slot->call_interface},
                   0);
}
