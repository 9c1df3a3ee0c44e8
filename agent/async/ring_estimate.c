/*
 * A ring that is driven without any call that the agent sees. Its indices count the operations
 * exactly, and the entries that are still in its queues are a sample of what they were.
 */
#include "async/completions.h"
#include "async/ring.h"
#include "platform/clock.h"
#include "publish/gaps.h"

enum {
    SAMPLE_ENTRIES = 1024,
    MOST_COUNTED = 1 << 22, /* in one look, which may be in a signal handler */
};

static struct gap estimated_gap = {
    .id = "ring-estimated",
    .message =
        "an io_uring is driven by system call instructions of the program's own, or by a "
        "kernel polling thread alone: its operations are counted, but their files, bytes and "
        "latency are estimated from samples. Unless it polls, --deep makes them exact",
};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static bool has_length(const struct request *request)
{
    return request_moves_data(request) && request_is_on_storage(request) && request->length &&
           request->length != REQUEST_ANY_LENGTH;
}

static bool has_empty_result(struct ring *ring, uint32_t cq_end, uint32_t window)
{
    for (uint32_t back = 1; back <= window; back++) {
        if (rprof_load(&ring_cqe(ring, cq_end - back)->res) <= 0)
            return true;
    }
    return false;
}

/*
 * Puts the latest submissions in the ring's table. Returns the shortest transfer on storage. The
 * program may be in the middle of filling an entry, which then asks for nothing: such entries are
 * believed only if some request did get nothing.
 */
static uint32_t take_sample(struct ring *ring, uint32_t sq_end, bool may_be_empty,
                            uint64_t start_ns)
{
    uint32_t shortest = UINT32_MAX;
    uint32_t count = least(least(sq_end, ring->params.sq_entries), SAMPLE_ENTRIES);

    for (uint32_t position = sq_end - count; position != sq_end; position++) {
        const struct io_uring_sqe *sqe = ring_sqe(ring, position);
        struct request *request =
            sqe ? queue_new_request(&ring->queue, sqe->user_data, start_ns) : NULL;

        if (!request)
            continue;
        ring_describe(ring, sqe, false, request);
        if (!may_be_empty &&
            (sqe->opcode == IORING_OP_NOP || (request_moves_data(request) && !request->length))) {
            requests_discard(&ring->queue.requests, request);
            continue;
        }
        request->flags |= REQUEST_ESTIMATED;
        requests_insert(&ring->queue.requests, request);
        if (has_length(request))
            shortest = least(shortest, request->length);
    }
    return shortest;
}

/*
 * A program that reuses its keys has often put a new request behind a completion's key already. So
 * a result that another request may have asked for is taken to mean "in full".
 */
static int64_t likely_result(const struct request *request, int result, uint32_t shortest)
{
    return has_length(request) && result > 0 && (uint32_t)result >= shortest
               ? (int64_t)request->length
               : result;
}

/*
 * Counts `count` operations like those of the `window` completions before `cq_end` that have a
 * request. If all have outlived their entries, the latest submissions stand in for them.
 */
static uint32_t count_like_sample(struct ring *ring, uint32_t cq_end, uint32_t window,
                                  uint32_t count, uint32_t shortest, uint64_t now_ns)
{
    struct requests *sample = &ring->queue.requests;
    struct batch batch = {0};
    uint32_t counted = 0;

    if (!window || !sample->count)
        return 0;
    for (uint32_t back = 0, misses = 0; counted < count; back++) {
        const struct io_uring_cqe *cqe = ring_cqe(ring, cq_end - 1 - back % window);
        int result = rprof_load(&cqe->res);
        struct request *request = requests_match(sample, cqe->user_data, result);

        misses = request ? 0 : misses + 1;
        if (misses >= window)
            request = requests_node(sample, sample->count - counted % sample->count);
        if (!request)
            continue;
        counted++;
        *(request->op == RPROF_OP_NONE ? &batch.others : &batch.requests) += 1;
        completion_count(RPROF_VIA_IO_URING, request, likely_result(request, result, shortest),
                         now_ns);
    }
    batch_count(&batch, RPROF_VIA_IO_URING, 0);
    return counted;
}

void ring_note_estimated(uint32_t count)
{
    gap_add(&estimated_gap, count);
}

void ring_estimate(struct ring *ring, uint32_t sq_end, uint32_t cq_end, uint64_t now_ns)
{
    uint32_t completed = cq_end - ring->cq_seen + ring->cq_missed;

    tally_written_off(RPROF_VIA_IO_URING, ring->queue.on_storage);
    queue_clear(&ring->queue);
    ring->outran = true;
    ring->sq_seen = sq_end;
    ring->cq_seen = cq_end;
    ring->cq_missed = 0;
    if (!completed)
        return;

    /* By Little's law, from the requests in flight just now. */
    uint32_t in_flight = least(sq_end - cq_end, ring->params.cq_entries);
    uint64_t apart_ns = clock_between(ring->seen_ns, now_ns) / completed;
    uint64_t latency_ns = apart_ns * least(in_flight ? in_flight : 1, completed);
    uint32_t window = least(least(completed, ring->params.cq_entries), SAMPLE_ENTRIES);
    uint32_t shortest =
        take_sample(ring, sq_end, has_empty_result(ring, cq_end, window), now_ns - latency_ns);
    uint32_t counted =
        count_like_sample(ring, cq_end, window, least(completed, MOST_COUNTED), shortest, now_ns);

    requests_clear(&ring->queue.requests);
    tally_unobserved(RPROF_VIA_IO_URING, completed - counted);
    ring_note_estimated(completed);
}
