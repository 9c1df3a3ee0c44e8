/* Matching the submissions of a ring with its completions. */
#include "async/completions.h"
#include "async/ring.h"
#include "publish/gaps.h"

static struct gap overwritten_gap = {
    .id = "ring-completions-lost",
    .message = "io_uring completions were overwritten before they could be read, and their bytes "
               "are not counted: the program reaps many of them between two calls. A larger "
               "completion queue (IORING_SETUP_CQSIZE) keeps them",
};

static struct gap skipped_gap = {
    .id = "ring-completions-skipped",
    .message = "io_uring requests asked for no completion (IOSQE_CQE_SKIP_SUCCESS), so they are "
               "taken to have succeeded in full and at once, with no bytes where the kernel picked "
               "the buffer; their files are marked estimated",
};

static COLD void assume_success(struct ring *ring, struct request *request)
{
    bool has_length = request_moves_data(request) && request->length != REQUEST_ANY_LENGTH;

    request->flags |= REQUEST_ESTIMATED;
    batch_count(&(struct batch){.requests = request->op != RPROF_OP_NONE,
                                .others = request->op == RPROF_OP_NONE},
                RPROF_VIA_IO_URING, 0);
    completion_count(RPROF_VIA_IO_URING, request, has_length ? request->length : 0,
                     request->start_ns);
    if (request_moves_data(request))
        gap_add(&skipped_gap, 1);
    requests_discard(&ring->queue.requests, request);
}

static bool takes_two_entries(const struct ring *ring, const struct io_uring_sqe *sqe)
{
    return unlikely(ring->params.flags & URING_SETUP_SQE_MIXED) &&
           (sqe->opcode == URING_OP_NOP128 || sqe->opcode == URING_OP_COMMAND128);
}

/* When the agent reads a submission entry. */
enum moment {
    BEFORE_THE_KERNEL,
    IN_FLIGHT,
    AFTER_REAPING, /* the program may have put another request in it */
};

ALWAYS_INLINE void note_submissions(struct ring *ring, uint32_t end, enum moment moment,
                                    uint64_t start_ns)
{
    struct batch batch = {0};
    uint32_t position = ring->sq_seen;
    bool fresh = moment == BEFORE_THE_KERNEL;

    if ((int32_t)(end - position) <= 0)
        return;
    for (; (int32_t)(end - position) > 0; position++) {
        const struct io_uring_sqe *sqe = ring_sqe(ring, position);

        if (unlikely(!sqe))
            continue;

        struct request *request = queue_new_request(&ring->queue, sqe->user_data, start_ns);

        if (unlikely(!request))
            continue;
        ring_describe(ring, sqe, fresh, request);
        if (moment == AFTER_REAPING)
            request->flags |= REQUEST_ESTIMATED;
        if (unlikely(sqe->flags & URING_SQE_SKIP_SUCCESS))
            assume_success(ring, request);
        else
            batch_add(&batch, &ring->queue, request);
        position += takes_two_entries(ring, sqe);
    }
    ring->sq_seen = position;

    uint32_t unreaped = ring->cq_seen - rprof_load(ring->view.cq_head);

    /* Of requests that are found late, neither the batch nor the depth is known. */
    batch_count(&batch, RPROF_VIA_IO_URING,
                fresh ? ring->queue.in_flight + (unreaped <= ring->params.cq_entries ? unreaped : 0)
                      : 0);
}

/* A zero-copy send is over with its first completion, though that says a notification follows. */
static bool is_last(const struct request *request, const struct io_uring_cqe *cqe)
{
    return likely(!(cqe->flags & URING_CQE_MORE)) ||
           (request->op == RPROF_OP_WRITE && !(cqe->flags & IORING_CQE_F_BUFFER));
}

static bool is_result(const struct io_uring_cqe *cqe)
{
    return !(cqe->flags & (URING_CQE_PADDING | URING_CQE_NOTIFICATION));
}

/* Returns whether the completion has a request. */
ALWAYS_INLINE bool note_completion(struct ring *ring, struct run *run,
                                   const struct io_uring_cqe *cqe, uint32_t position,
                                   uint64_t now_ns)
{
    struct request *request = requests_match(&ring->queue.requests, cqe->user_data, cqe->res);

    if (unlikely(!request))
        return false;
    if (unlikely(!request_moves_data(request)))
        ring_apply(ring, request, cqe->res,
                   (int32_t)(position - rprof_load(ring->view.cq_head)) >= 0);
    if (is_last(request, cqe)) {
        run_add(run, &ring->queue, request, cqe->res, now_ns);
    } else {
        completion_count(RPROF_VIA_IO_URING, request, cqe->res, now_ns);
        request->start_ns = now_ns;
    }
    return true;
}

/*
 * Where requests come unseen, a completion without one is a loss too: its submission entry was
 * reused, or the kernel was just overwriting another completion with it.
 */
static COLD void note_missed(struct ring *ring, uint32_t overwritten, uint32_t unmatched)
{
    if (!ring->queue.in_flight)
        return;
    if (ring_may_have_unseen_requests(ring))
        ring->cq_missed += overwritten + unmatched;
    else if (overwritten)
        gap_add(&overwritten_gap, overwritten);
}

static void note_completions(struct ring *ring, uint32_t end, uint64_t now_ns)
{
    uint32_t entries = ring->params.cq_entries, position = ring->cq_seen, lost = 0, unmatched = 0;
    struct run run = {0};

    if (unlikely(end - position > entries)) {
        lost = end - position - entries;
        position = end - entries;
    }
    for (; (int32_t)(end - position) > 0; position++) {
        const struct io_uring_cqe *shared = ring_cqe(ring, position);
        struct io_uring_cqe cqe = {.user_data = rprof_load(&shared->user_data),
                                   .res = rprof_load(&shared->res),
                                   .flags = rprof_load(&shared->flags)};

        /* The kernel may be reusing an entry that the program has consumed. */
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (unlikely(rprof_load(ring->view.cq_tail) - position > entries))
            lost++;
        else if (likely(is_result(&cqe)))
            unmatched += !note_completion(ring, &run, &cqe, position, now_ns);
        position += (ring->params.flags & URING_SETUP_CQE_MIXED) && (cqe.flags & URING_CQE_DOUBLE);
    }
    run_end(&run, &ring->queue, now_ns);
    ring->cq_seen = position;
    if (unlikely(lost || unmatched))
        note_missed(ring, lost, unmatched);
}

static COLD void take_over(struct ring *ring, uint64_t now_ns)
{
    ring->queue.inherited = ring->outran = false;
    ring->sq_seen = rprof_acquire(ring->view.sq_head);
    ring->cq_seen = rprof_acquire(ring->view.cq_tail);
    ring->seen_ns = now_ns;
    tally_queue(RPROF_VIA_IO_URING, ring->params.sq_entries);
}

/* In this order, every completion's request lies before `sq`. */
struct ends {
    uint32_t cq;
    uint32_t sq;
};

ALWAYS_INLINE struct ends ends_of(const struct ring *ring)
{
    struct ends ends = {.cq = rprof_acquire(ring->view.cq_tail)};

    ends.sq = rprof_acquire(ring->params.flags & IORING_SETUP_SQPOLL ? ring->view.sq_tail
                                                                     : ring->view.sq_head);
    return ends;
}

/* Counts what the program has reaped, up to the first unseen request. Returns how much is left. */
static uint32_t note_reaped(struct ring *ring, uint32_t cq_end, uint64_t now_ns)
{
    uint32_t head = rprof_load(ring->view.cq_head);
    uint32_t end = (int32_t)(head - cq_end) < 0 ? head : cq_end;

    while ((int32_t)(end - ring->cq_seen) > 0) {
        const struct io_uring_cqe *cqe = ring_cqe(ring, ring->cq_seen);

        if (is_result(cqe) && !requests_match(&ring->queue.requests, cqe->user_data, cqe->res))
            return end - ring->cq_seen;
        note_completions(ring, ring->cq_seen + 1, now_ns);
    }
    return 0;
}

static void note_late_submissions(struct ring *ring, struct ends ends, uint64_t now_ns)
{
    uint32_t reaped = note_reaped(ring, ends.cq, now_ns);

    note_submissions(ring, ends.sq, reaped ? AFTER_REAPING : IN_FLIGHT,
                     ring->seen_ns + (now_ns - ring->seen_ns) / 2);
    if (reaped)
        ring_note_estimated(reaped);
}

/* For a ring that may have been given requests that no call announced. */
static COLD void catch_up_on_unseen(struct ring *ring, uint64_t now_ns)
{
    if (ring->queue.inherited)
        take_over(ring, now_ns);

    struct ends ends = ends_of(ring);
    int32_t unseen = ring->params.flags & URING_SETUP_SQ_REWIND ? 0 : ends.sq - ring->sq_seen;

    if (unseen > 0 && ring->shared && !ring_may_have_unseen_requests(ring)) {
        ring->sq_seen = ends.sq;
    } else if (ring->outran || unseen > (int32_t)ring->params.sq_entries) {
        ring_estimate(ring, ends.sq, ends.cq, now_ns);
        return;
    } else if (unseen > 0) {
        note_late_submissions(ring, ends, now_ns);
    }
    note_completions(ring, ends.cq, now_ns);
}

ALWAYS_INLINE void catch_up(struct ring *ring, uint64_t now_ns)
{
    struct ends ends = ends_of(ring);

    if (unlikely((int32_t)(ends.sq - ring->sq_seen) > 0 || ring->outran || ring->queue.inherited))
        catch_up_on_unseen(ring, now_ns);
    else if (ends.cq != ring->cq_seen)
        note_completions(ring, ends.cq, now_ns);
    if (unlikely(ring->cq_missed))
        ring_estimate(ring, ring->sq_seen, ring->cq_seen, now_ns);
    ring->seen_ns = now_ns;
}

void ring_catch_up(struct ring *ring, uint64_t now_ns)
{
    catch_up(ring, now_ns);
}

void ring_look(struct ring *ring, uint64_t now_ns)
{
    if (!queue_lock(&ring->queue))
        return;
    if (likely(ring->visible))
        catch_up(ring, now_ns);
    queue_unlock(&ring->queue);
}

void ring_observe(struct ring *ring, uint32_t sq_end, uint64_t now_ns)
{
    catch_up(ring, now_ns);
    if (likely(!ring->outran && sq_end - ring->sq_seen <= ring->params.sq_entries))
        note_submissions(ring, sq_end, BEFORE_THE_KERNEL, now_ns);
}

void ring_observe_rewound(struct ring *ring, uint32_t count, uint64_t now_ns)
{
    ring->sq_seen = 0;
    ring_observe(ring, count < ring->params.sq_entries ? count : ring->params.sq_entries, now_ns);
}
