#include "async/account.h"

#include "io/timing.h"
#include "platform/clock.h"
#include "publish/files.h"
#include "publish/gaps.h"

enum {
    ASYNC_INTERFACES = RPROF_VIA_POSIX_AIO - RPROF_VIA_IO_URING + 1,
    /* A library's calls of its own functions lie closer than this; a signal frame is larger. */
    NESTED_CALL_BYTES = 1024,
};

struct tallies {
    struct rprof_queue *of[ASYNC_INTERFACES];
};

static struct gap untracked_gap = {
    .id = "queue-too-deep",
    .message = "requests were not counted because over a million were in flight on one queue, or "
               "memory ran out",
};

static struct gap no_tally_gap = {
    .id = "queue-figures-missing",
    .message = "the segment had no room for batch sizes, depths and latencies of asynchronous "
               "requests; their bytes are counted. Raise --max-size",
};

static __thread uintptr_t outermost_wait;

static COLD struct rprof_queue *make_tally(struct writer *writer, enum rprof_interface interface)
{
    struct tallies *tallies = writer_part(writer, PART_ASYNC, sizeof(*tallies));
    struct rprof_queue *tally =
        tallies ? writer_append(writer, RPROF_QUEUES, 0, sizeof(*tally), NEED_SUMMARY) : NULL;

    if (!tally) {
        gap_add(&no_tally_gap, 1);
        return NULL;
    }
    tally->interface = interface;
    writer_publish(writer, RPROF_QUEUES);
    return tallies->of[interface - RPROF_VIA_IO_URING] = tally;
}

/* `writer` is held, or NULL. */
ALWAYS_INLINE struct rprof_queue *tally_of(struct writer *writer, enum rprof_interface interface)
{
    if (unlikely(!writer))
        return NULL;

    const struct tallies *tallies = writer->parts[PART_ASYNC];
    struct rprof_queue *tally =
        likely(tallies) ? tallies->of[interface - RPROF_VIA_IO_URING] : NULL;

    return likely(tally) ? tally : make_tally(writer, interface);
}

ALWAYS_INLINE void leave(struct writer *writer)
{
    if (likely(writer))
        writer_leave(writer);
}

static void raise_to(uint64_t *largest, uint64_t value)
{
    if (value > *largest)
        rprof_store(largest, value);
}

void account_queue(enum rprof_interface interface, uint64_t entries)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally) {
        rprof_add(&tally->queues, 1);
        raise_to(&tally->entries, entries);
    }
    leave(writer);
}

void account_unobserved(enum rprof_interface interface, uint64_t count)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally)
        rprof_add(&tally->unobserved, count);
    leave(writer);
}

void account_written_off(enum rprof_interface interface, uint64_t on_storage)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (tally)
        rprof_add(&tally->unfinished, -on_storage);
    leave(writer);
}

void account_untracked(void)
{
    gap_add(&untracked_gap, 1);
}

void batch_withdraw(struct batch *batch, struct queue *queue, struct request *request)
{
    *(request->op == RPROF_OP_NONE ? &batch->others : &batch->requests) -= 1;
    batch->on_storage -= request_is_on_storage(request);
    queue_retire(queue, request);
}

void batch_count(const struct batch *batch, enum rprof_interface interface, uint32_t depth)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (likely(tally)) {
        rprof_add(&tally->other_requests, batch->others);
        rprof_add(&tally->submitted, batch->requests);
        rprof_add(&tally->unfinished, batch->on_storage);
        if (batch->file)
            rprof_store(&tally->file, batch->file);
        if (batch->requests && depth) {
            rprof_add(&tally->batch[rprof_bucket(batch->requests, RPROF_DEPTH_BUCKETS)], 1);
            rprof_add(&tally->depth[rprof_bucket(depth, RPROF_DEPTH_BUCKETS)], batch->requests);
            raise_to(&tally->max_depth, depth);
        }
    }
    leave(writer);
}

static COLD void count_spliced_source(struct writer *writer, const struct request *request,
                                      struct outcome outcome)
{
    outcome.file = request->source;
    outcome.kind = request->other_kind;
    outcome.op = RPROF_OP_READ;
    cells_count_slowly(writer, &outcome);
}

ALWAYS_INLINE struct outcome outcome_of(enum rprof_interface interface,
                                        const struct request *request, int64_t result,
                                        uint64_t now_ns)
{
    return (struct outcome){
        .file = request->file,
        .op = request->op,
        .interface = interface,
        .error = result < 0 ? (uint16_t)-result : 0,
        .kind = request->kind,
        .sequential = request->flags & REQUEST_SEQUENTIAL,
        .unaligned = request->flags & REQUEST_UNALIGNED,
        .bytes = result > 0 && request_moves_data(request) ? result : 0,
        .time_ns = clock_between(request->start_ns, now_ns),
    };
}

/* `finished` of the `count` were the last completions of requests on storage. */
ALWAYS_INLINE void tally_completions(struct writer *writer, const struct outcome *outcome,
                                     uint64_t count, uint64_t finished)
{
    struct rprof_queue *tally = tally_of(writer, outcome->interface);

    if (unlikely(!tally))
        return;
    rprof_add(&tally->completed, count);
    rprof_add(&tally->errors, outcome->error ? count : 0);
    rprof_add(&tally->bytes, outcome->bytes * count);
    rprof_add(&tally->unfinished, -finished);
    rprof_add(&tally->latency_ns, outcome->time_ns * count);
    rprof_add(&tally->latency[rprof_bucket(outcome->time_ns, RPROF_LATENCY_BUCKETS)], count);
}

static void count_one(enum rprof_interface interface, const struct request *request, int64_t result,
                      uint64_t now_ns, bool finishes)
{
    if (request->op == RPROF_OP_NONE)
        return;

    struct outcome outcome = outcome_of(interface, request, result, now_ns);
    struct writer *writer = agent_writer();

    if (request->flags & REQUEST_FRAMED)
        outcome.bytes -= outcome.bytes < request->length ? outcome.bytes : request->length;
    if ((request->flags & REQUEST_ESTIMATED) && request_moves_data(request))
        file_add_flags(request->file, RPROF_FILE_ESTIMATED);
    if (request->flags & REQUEST_SPLICE)
        count_spliced_source(writer, request, outcome);
    cells_count(writer, outcome);
    tally_completions(writer, &outcome, 1, finishes && request_is_on_storage(request));
    leave(writer);
}

void account_result(enum rprof_interface interface, const struct request *request, int64_t result,
                    uint64_t now_ns)
{
    count_one(interface, request, result, now_ns, false);
}

void account_completion(struct queue *queue, struct request *request, int64_t result,
                        uint64_t now_ns)
{
    count_one(queue->interface, request, result, now_ns, true);
    queue_retire(queue, request);
}

/* What cells_count() does for a busy file, in one update. False if the file is not one. */
static bool count_together(struct writer *writer, const struct outcome *outcome,
                           const struct run *run)
{
    struct rprof_cell *cell =
        writer ? writer->recent_cells[cell_cache_slot(outcome->file, outcome->op)] : NULL;

    if (!cell || !cell_is_for(cell, outcome) || !cell->histogram)
        return false;

    struct rprof_histogram *histogram = segment_at(cell->histogram);
    uint64_t bytes = outcome->bytes * run->count;

    writer_update_begin(writer, &cell->sequence, sizeof(*cell));
    rprof_add(&cell->ops, run->count);
    rprof_add(&cell->time_ns, outcome->time_ns * run->count);
    rprof_add(&cell->bytes, bytes);
    rprof_add(&cell->sequential, run->sequential);
    rprof_add(&cell->unaligned, run->unaligned);
    writer_update_end(&cell->sequence);
    rprof_add(&histogram->size[rprof_bucket(outcome->bytes, RPROF_SIZE_BUCKETS)], run->count);
    rprof_add(&histogram->latency[rprof_bucket(outcome->time_ns, RPROF_LATENCY_BUCKETS)],
              run->count);
    if (request_is_on_storage(&run->like))
        rprof_add(outcome->op == RPROF_OP_READ ? &writer->read_bytes : &writer->write_bytes, bytes);
    return true;
}

void account_run(struct queue *queue, uint64_t now_ns)
{
    struct run *run = &queue->run;

    if (!run->count)
        return;

    struct outcome outcome = outcome_of(queue->interface, &run->like, run->result, now_ns);
    struct writer *writer = agent_writer();

    tally_completions(writer, &outcome, run->count, request_is_on_storage(&run->like) * run->count);
    for (; run->count && !count_together(writer, &outcome, run); run->count--) {
        outcome.sequential = run->sequential;
        outcome.unaligned = run->unaligned;
        cells_count_slowly(writer, &outcome);
        run->sequential -= outcome.sequential;
        run->unaligned -= outcome.unaligned;
    }
    run->count = 0;
    leave(writer);
}

void wait_begin(struct queue_wait *wait, enum rprof_interface interface, const struct queue *queue,
                uintptr_t caller, uint64_t now_ns)
{
    struct io_call *call = &wait->call;

    call->generation = 0;
    wait->outermost = !now_ns || outermost_wait - (uintptr_t)wait - 1 >= NESTED_CALL_BYTES;
    if (!now_ns || !wait->outermost)
        return;
    outermost_wait = (uintptr_t)wait;
    wait->on_storage = queue && rprof_load(&queue->on_storage);
    call->descriptor = NULL;
    call->file = queue && rprof_load(&queue->in_flight) ? rprof_load(&queue->sole_file) : 0;
    call->kind = RPROF_KIND_UNKNOWN;
    timing_start(call, RPROF_OP_WAIT, interface, caller, now_ns);
}

static void count_wait(struct writer *writer, const struct io_call *call)
{
    struct outcome outcome = {.op = RPROF_OP_WAIT, .interface = call->interface};
    struct rprof_cell *cell =
        writer ? writer->recent_cells[cell_cache_slot(0, RPROF_OP_WAIT)] : NULL;

    if (likely(cell && cell_is_for(cell, &outcome))) {
        writer_update_begin(writer, &cell->sequence, RPROF_SHORT_CELL_BYTES);
        rprof_add(&cell->ops, 1);
        rprof_add(&cell->time_ns, call->time_ns);
        writer_update_end(&cell->sequence);
    } else {
        outcome.time_ns = call->time_ns;
        cells_count_slowly(writer, &outcome);
    }
}

uint64_t wait_end(struct queue_wait *wait)
{
    struct io_call *call = &wait->call;

    if (!wait->outermost)
        return agent_active() ? clock_now() : 0;
    if (call->generation)
        outermost_wait = 0;
    if (!timing_stop(call))
        return 0;

    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, call->interface);

    count_wait(writer, call);
    if (likely(tally)) {
        rprof_add(&tally->wait_ns, call->time_ns);
        rprof_add(&tally->storage_wait_ns, wait->on_storage ? call->time_ns : 0);
    }
    leave(writer);
    timing_report_wait(call);
    return call->start_ns + call->time_ns;
}
