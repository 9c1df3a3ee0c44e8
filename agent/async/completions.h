/*
 * Counting completions. A `result` is a count of bytes, or a negative errno. All of it needs
 * agent_active() and no held writer, keeps errno, and is safe in a signal handler.
 */
#pragma once

#include "async/queue.h"
#include "async/tally.h"
#include "calls/descriptors.h"
#include "platform/clock.h"

/* Counts a completion that leaves its request as it is. */
void completion_count(enum rprof_interface interface, const struct request *request, int64_t result,
                      uint64_t now_ns);

/* Counts a request's last completion, and removes it. The queue is locked. */
void completion_finish(struct queue *queue, struct request *request, int64_t result,
                       uint64_t now_ns);

/* Successful transfers that differ in nothing but their offsets, and so are counted at once. */
struct run {
    rprof_ref file;
    uint32_t op;
    uint32_t kind;
    uint32_t count;
    uint32_t sequential;
    uint32_t unaligned;
    uint64_t start_ns;
    uint64_t bytes; /* of each */
};

void run_count_singly(struct writer *writer, struct run run, enum rprof_interface interface,
                      uint64_t time_ns);

/* What cells_count() does for a busy file, in one update. False if the file is not one. */
ALWAYS_INLINE bool run_count_in_cell(struct writer *writer, const struct run *run,
                                     enum rprof_interface interface, uint64_t time_ns)
{
    struct rprof_cell *cell = recent_cell(writer, run->file, run->op, interface);

    if (unlikely(!cell || !cell->histogram))
        return false;

    struct rprof_histogram *histogram = segment_at(cell->histogram);

    writer_update_begin(writer, &cell->sequence, sizeof(*cell));
    cell->ops += run->count;
    cell->time_ns += time_ns * run->count;
    cell->bytes += run->bytes * run->count;
    cell->sequential += run->sequential;
    cell->unaligned += run->unaligned;
    writer_update_end(&cell->sequence);
    histogram->size[rprof_bucket(run->bytes, RPROF_SIZE_BUCKETS)] += run->count;
    histogram->latency[rprof_bucket(time_ns, RPROF_LATENCY_BUCKETS)] += run->count;
    writer_add_bytes(
        writer,
        &(struct outcome){.op = run->op, .kind = run->kind, .bytes = run->bytes * run->count});
    return true;
}

/* Counts the run, if it has anything. The queue is locked. */
ALWAYS_INLINE void run_end(const struct run *run, struct queue *queue, uint64_t now_ns)
{
    if (!run->count)
        return;

    enum rprof_interface interface = queue->interface;
    uint64_t time_ns = clock_between(run->start_ns, now_ns);
    uint32_t on_storage = kind_is_storage(run->kind) ? run->count : 0;

    queue->in_flight -= run->count;
    queue->on_storage -= on_storage;
    if (on_storage)
        queue->latest_file = run->file;

    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (likely(tally)) {
        tally->completed += run->count;
        tally->bytes += run->bytes * run->count;
        tally->unfinished -= on_storage;
        tally->latency_ns += time_ns * run->count;
        tally->latency[rprof_bucket(time_ns, RPROF_LATENCY_BUCKETS)] += run->count;
    }
    if (unlikely(!run_count_in_cell(writer, run, interface, time_ns)))
        run_count_singly(writer, *run, interface, time_ns);
    tally_leave(writer);
}

/* As completion_finish(), for one of several that are seen together. Needs a run_end() after. */
ALWAYS_INLINE void run_add(struct run *run, struct queue *queue, struct request *request,
                           int64_t result, uint64_t now_ns)
{
    if (unlikely(!request_moves_data(request) || result < 0 ||
                 (request->flags & ~(REQUEST_SEQUENTIAL | REQUEST_UNALIGNED)))) {
        completion_finish(queue, request, result, now_ns);
        return;
    }
    if (!run->count || run->file != request->file || run->op != request->op ||
        run->kind != request->kind || run->start_ns != request->start_ns ||
        run->bytes != (uint64_t)result) {
        run_end(run, queue, now_ns);
        *run = (struct run){request->file, request->op, request->kind,
                            .start_ns = request->start_ns, .bytes = result};
    }
    run->count++;
    run->sequential += !!(request->flags & REQUEST_SEQUENTIAL);
    run->unaligned += !!(request->flags & REQUEST_UNALIGNED);
    requests_remove(&queue->requests, request);
}
