/* Phases. Each writer keeps the totals of each, and the times of its first passes. */
#include <time.h>

#include "counters/names.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "publish/gaps.h"

enum {
    TIMED_PASSES = 256,
};

static struct gap untimed = {
    .id = "phase-spans",
    .message = "A thread passed through a phase more than 256 times. The phase's totals are exact, "
               "but timelines show only those first passes.",
};

static struct gap unpaired = {
    .id = "phase-unpaired",
    .message = "A phase was ended by a thread that had not begun it, which was ignored. Call "
               "ais_phase_begin and ais_phase_end with the same name on the same thread.",
};

static struct rprof_progress progress_now(void)
{
    struct timespec cpu = {0};

    kernel(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &cpu);

    struct rprof_progress now = {clock_now(), timespec_ns(cpu)};

    for (const struct writer *writer = writer_first(); writer; writer = writer->next) {
        now.read_bytes += rprof_load(&writer->read_bytes);
        now.write_bytes += rprof_load(&writer->write_bytes);
    }
    return now;
}

static struct rprof_phase *add_phase(struct writer *writer, const char *name)
{
    rprof_ref text;
    struct rprof_phase *phase =
        record_named(writer, RPROF_PHASES, RPROF_SEQLOCKED, sizeof(*phase), name, &text);

    if (phase) {
        phase->name = text;
        writer_publish(writer, RPROF_PHASES);
    }
    return phase;
}

static void store(struct writer *writer, struct rprof_phase *phase, const struct rprof_phase *next)
{
    const size_t fixed = offsetof(struct rprof_phase, depth);

    writer_update_begin(writer, &phase->sequence, sizeof(*phase));
    rprof_copy_words((char *)phase + fixed, (const char *)next + fixed, sizeof(*phase) - fixed);
    writer_update_end(&phase->sequence);
}

static void add_span(struct writer *writer, const struct rprof_phase *phase, uint64_t end_ns)
{
    struct rprof_phase_span *span =
        phase->count <= TIMED_PASSES
            ? writer_append(writer, RPROF_PHASE_SPANS, 0, sizeof(*span), NEED_ROW)
            : NULL;

    if (span) {
        *span = (struct rprof_phase_span){phase->name, phase->tid, phase->began.time_ns, end_ns};
        writer_publish(writer, RPROF_PHASE_SPANS);
    } else if (phase->count > TIMED_PASSES) {
        gap_note(&untimed);
    }
}

static void end_pass(struct writer *writer, struct rprof_phase *phase)
{
    struct rprof_progress now = progress_now();
    struct rprof_phase next = *phase;

    next.depth = 0;
    next.spent.time_ns += clock_between(next.began.time_ns, now.time_ns);
    next.spent.cpu_ns += clock_between(next.began.cpu_ns, now.cpu_ns);
    next.spent.read_bytes += now.read_bytes - next.began.read_bytes;
    next.spent.write_bytes += now.write_bytes - next.began.write_bytes;
    store(writer, phase, &next);
    add_span(writer, phase, now.time_ns);
}

static void begin(struct writer *writer, struct rprof_phase *phase)
{
    /* The writer came from a thread that ended inside the phase. */
    if (phase->depth && phase->tid != this_thread.tid)
        end_pass(writer, phase);

    struct rprof_phase next = *phase;

    if (next.depth++ == 0) {
        next.tid = this_thread.tid;
        next.count++;
        next.began = progress_now();
    }
    store(writer, phase, &next);
}

void ais_agent_phase_begin(const char *name)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (!writer)
        return;

    void **place = record_place(writer, name_slot(name, SORT_PHASE));

    if (place && (*place || (*place = add_phase(writer, name))))
        begin(writer, *place);
    writer_leave(writer);
}

void ais_agent_phase_end(const char *name)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (!writer)
        return;

    void **place = record_place(writer, name_slot(name, SORT_PHASE));
    struct rprof_phase *phase = place ? *place : NULL;

    if (phase && phase->depth == 1) {
        end_pass(writer, phase);
    } else if (phase && phase->depth) {
        struct rprof_phase next = *phase;

        next.depth--;
        store(writer, phase, &next);
    } else if (place && (phase || !counters_forked)) {
        gap_add(&unpaired, 1);
    }
    writer_leave(writer);
}
