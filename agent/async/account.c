#include "async/account.h"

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
    struct rprof_queue *tally = likely(tallies) ? tallies->of[interface - RPROF_VIA_IO_URING] : NULL;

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

void batch_add(struct batch *batch, struct queue *queue, const struct request *request)
{
    if (unlikely(!requests_add(&queue->requests, request))) {
        gap_add(&untracked_gap, 1);
        return;
    }
    if (request->op == RPROF_OP_NONE) {
        batch->others++;
        return;
    }
    queue->sole_file = !queue->in_flight || queue->sole_file == request->file ? request->file : 0;
    queue->in_flight++;
    batch->requests++;
    if (request_is_on_storage(request)) {
        queue->on_storage++;
        batch->on_storage++;
        batch->file = request->file;
    }
}

ALWAYS_INLINE void retire(struct queue *queue, struct request *request)
{
    queue->in_flight -= request->op != RPROF_OP_NONE;
    queue->on_storage -= request_is_on_storage(request);
    requests_remove(&queue->requests, request);
}

void batch_withdraw(struct batch *batch, struct queue *queue, struct request *request)
{
    *(request->op == RPROF_OP_NONE ? &batch->others : &batch->requests) -= 1;
    batch->on_storage -= request_is_on_storage(request);
    retire(queue, request);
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

ALWAYS_INLINE void count(enum rprof_interface interface, const struct request *request,
                         int64_t result, uint64_t now_ns, bool finishes)
{
    struct outcome outcome = {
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
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (unlikely(request->flags & (REQUEST_ESTIMATED | REQUEST_SPLICE | REQUEST_FRAMED))) {
        if (request->flags & REQUEST_FRAMED)
            outcome.bytes -= outcome.bytes < request->length ? outcome.bytes : request->length;
        if ((request->flags & REQUEST_ESTIMATED) && request_moves_data(request))
            file_add_flags(request->file, RPROF_FILE_ESTIMATED);
        if (request->flags & REQUEST_SPLICE)
            count_spliced_source(writer, request, outcome);
    }
    cells_count(writer, outcome);
    if (likely(tally)) {
        rprof_add(&tally->completed, 1);
        rprof_add(&tally->errors, result < 0);
        rprof_add(&tally->bytes, outcome.bytes);
        rprof_add(&tally->unfinished, -(uint64_t)(finishes && request_is_on_storage(request)));
        rprof_add(&tally->latency_ns, outcome.time_ns);
        rprof_add(&tally->latency[rprof_bucket(outcome.time_ns, RPROF_LATENCY_BUCKETS)], 1);
    }
    leave(writer);
}

void account_result(enum rprof_interface interface, const struct request *request, int64_t result,
                    uint64_t now_ns)
{
    if (request->op != RPROF_OP_NONE)
        count(interface, request, result, now_ns, false);
}

void account_completion(struct queue *queue, struct request *request, int64_t result,
                        uint64_t now_ns)
{
    if (likely(request->op != RPROF_OP_NONE))
        count(queue->interface, request, result, now_ns, true);
    retire(queue, request);
}

void wait_begin(struct queue_wait *wait, enum rprof_interface interface, const struct queue *queue,
                uintptr_t caller)
{
    wait->outermost = outermost_wait - (uintptr_t)wait - 1 >= NESTED_CALL_BYTES;
    if (!wait->outermost)
        return;
    outermost_wait = (uintptr_t)wait;
    wait->on_storage = queue && rprof_load(&queue->on_storage);
    io_call_begin(&wait->call, RPROF_OP_WAIT, interface,
                  queue && rprof_load(&queue->in_flight) ? rprof_load(&queue->sole_file) : 0,
                  caller);
}

uint64_t wait_end(struct queue_wait *wait)
{
    const struct io_call *call = &wait->call;

    if (!wait->outermost)
        return agent_active() ? clock_now() : 0;
    outermost_wait = 0;
    if (!io_call_end(&wait->call))
        return 0;

    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, call->interface);

    cells_count(writer, (struct outcome){.op = RPROF_OP_WAIT,
                                         .interface = call->interface,
                                         .time_ns = call->time_ns});
    if (likely(tally)) {
        rprof_add(&tally->wait_ns, call->time_ns);
        rprof_add(&tally->storage_wait_ns, wait->on_storage ? call->time_ns : 0);
    }
    leave(writer);
    return call->start_ns + call->time_ns;
}
