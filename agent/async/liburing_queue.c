/* liburing's calls that submit and wait. */
#include <limits.h>

#include "async/liburing_binding.h"
#include "async/shield.h"
#include "async/wait.h"
#include "platform/clock.h"

enum intent {
    PEEKS,
    WAITS,
    SUBMITS,
};

struct library_call {
    struct ring *ring; /* NULL if the call is not measured */
    struct queue_wait wait;
    struct shield shield;
    bool timed;
};

ALWAYS_INLINE void observe(struct ring *ring, const struct io_uring *uring, enum intent intent,
                           uint64_t now_ns)
{
    if (!queue_lock(&ring->queue))
        return;
    if (unlikely(!ring->visible))
        ;
    else if (unlikely(uring->flags & URING_SETUP_SQ_REWIND))
        ring_observe_rewound(ring, intent == SUBMITS ? uring->sq.sqe_tail : 0, now_ns);
    else
        ring_observe(ring, intent == SUBMITS ? uring->sq.sqe_tail : rprof_load(uring->sq.ktail),
                     now_ns);
    queue_unlock(&ring->queue);
}

static const void *begin_for(uintptr_t caller, struct library_call *call,
                             const struct io_uring *uring, enum intent intent, unsigned count,
                             const void *mask)
{
    call->ring = agent_active() ? ring_of(uring) : NULL;
    call->timed = intent != PEEKS;
    call->shield.blocked = 0;
    if (!call->ring)
        return mask;

    bool looks = intent == SUBMITS || ring_has_news(call->ring);
    uint64_t now_ns = looks || call->timed ? clock_now() : 0;

    if (looks)
        observe(call->ring, uring, intent, now_ns);
    if (call->timed)
        wait_begin(&call->wait, RPROF_VIA_IO_URING, &call->ring->queue, caller, now_ns);
    return count && ring_may_sleep(call->ring, count) ? shield_raise(&call->shield, mask) : mask;
}

/* The call waits for `count` completions under the signal mask `mask`. Returns the mask to pass. */
ALWAYS_INLINE const void *begin(struct library_call *call, const struct io_uring *uring,
                                enum intent intent, unsigned count, const void *mask)
{
    return begin_for(CALLER, call, uring, intent, count, mask);
}

static int end(struct library_call *call, int result)
{
    if (!call->ring)
        return result;
    shield_lower(&call->shield);

    uint64_t now_ns = call->timed ? wait_end(&call->wait) : 0;

    if (call->timed ? !now_ns : !agent_active())
        return result;
    if (ring_has_news(call->ring))
        ring_look(call->ring, now_ns ?: clock_now());
    if (call->timed)
        wait_sample(&call->wait, &call->ring->queue);
    return result;
}

WRAPPER int wrap_io_uring_submit(struct io_uring *uring)
{
    struct library_call call;

    begin(&call, uring, SUBMITS, 0, NULL);
    return end(&call, LIBURING(io_uring_submit)(uring));
}
EXPORT_EARLY(io_uring_submit, "2.0");

WRAPPER int wrap_io_uring_submit_and_wait(struct io_uring *uring, unsigned count)
{
    struct library_call call;

    begin(&call, uring, SUBMITS, count, NULL);
    return end(&call, LIBURING(io_uring_submit_and_wait)(uring, count));
}
EXPORT_EARLY(io_uring_submit_and_wait, "2.0");

WRAPPER int wrap_io_uring_submit_and_get_events(struct io_uring *uring)
{
    struct library_call call;

    begin(&call, uring, SUBMITS, 0, NULL);
    return end(&call, LIBURING(io_uring_submit_and_get_events)(uring));
}
EXPORT_EARLY(io_uring_submit_and_get_events, "2.3");

WRAPPER int wrap_io_uring_submit_and_wait_timeout(struct io_uring *uring, void *cqe, unsigned count,
                                                  void *timeout, const void *mask)
{
    struct library_call call;

    mask = begin(&call, uring, SUBMITS, count, mask);
    return end(&call, LIBURING(io_uring_submit_and_wait_timeout)(uring, cqe, count, timeout, mask));
}
EXPORT_EARLY(io_uring_submit_and_wait_timeout, "2.2");

WRAPPER int wrap_io_uring_submit_and_wait_min_timeout(struct io_uring *uring, void *cqe,
                                                      unsigned count, void *timeout,
                                                      unsigned least_us, const void *mask)
{
    struct library_call call;

    mask = begin(&call, uring, SUBMITS, count, mask);
    return end(&call, LIBURING(io_uring_submit_and_wait_min_timeout)(uring, cqe, count, timeout,
                                                                     least_us, mask));
}
EXPORT_SINCE(io_uring_submit_and_wait_min_timeout, "2.8");

WRAPPER int wrap_io_uring_submit_and_wait_reg(struct io_uring *uring, void *cqe, unsigned count,
                                              int index)
{
    struct library_call call;

    begin(&call, uring, SUBMITS, count, NULL);
    return end(&call, LIBURING(io_uring_submit_and_wait_reg)(uring, cqe, count, index));
}
EXPORT_SINCE(io_uring_submit_and_wait_reg, "2.9");

WRAPPER int wrap___io_uring_get_cqe(struct io_uring *uring, void *cqe, unsigned submit,
                                    unsigned count, const void *mask)
{
    struct library_call call;

    mask = begin(&call, uring, submit || count ? WAITS : PEEKS, count, mask);
    return end(&call, LIBURING(__io_uring_get_cqe)(uring, cqe, submit, count, mask));
}
EXPORT_EARLY(__io_uring_get_cqe, "2.0");

WRAPPER int wrap_io_uring_wait_cqes(struct io_uring *uring, void *cqe, unsigned count,
                                    void *timeout, const void *mask)
{
    struct library_call call;

    mask = begin(&call, uring, WAITS, count, mask);
    return end(&call, LIBURING(io_uring_wait_cqes)(uring, cqe, count, timeout, mask));
}
EXPORT_EARLY(io_uring_wait_cqes, "2.0");

WRAPPER int wrap_io_uring_wait_cqe_timeout(struct io_uring *uring, void *cqe, void *timeout)
{
    struct library_call call;

    begin(&call, uring, WAITS, 1, NULL);
    return end(&call, LIBURING(io_uring_wait_cqe_timeout)(uring, cqe, timeout));
}
EXPORT_EARLY(io_uring_wait_cqe_timeout, "2.0");

WRAPPER int wrap_io_uring_wait_cqes_min_timeout(struct io_uring *uring, void *cqe, unsigned count,
                                                void *timeout, unsigned least_us, const void *mask)
{
    struct library_call call;

    mask = begin(&call, uring, WAITS, count, mask);
    return end(&call, LIBURING(io_uring_wait_cqes_min_timeout)(uring, cqe, count, timeout, least_us,
                                                               mask));
}
EXPORT_SINCE(io_uring_wait_cqes_min_timeout, "2.8");

WRAPPER int wrap_io_uring_get_events(struct io_uring *uring)
{
    struct library_call call;

    begin(&call, uring, WAITS, 0, NULL);
    return end(&call, LIBURING(io_uring_get_events)(uring));
}
EXPORT_EARLY(io_uring_get_events, "2.3");

WRAPPER int wrap___io_uring_sqring_wait(struct io_uring *uring)
{
    struct library_call call;

    begin(&call, uring, WAITS, UINT_MAX, NULL);
    return end(&call, LIBURING(__io_uring_sqring_wait)(uring));
}
EXPORT_EARLY(__io_uring_sqring_wait, "2.0");

WRAPPER int wrap_io_uring_peek_batch_cqe(struct io_uring *uring, void *cqes, unsigned count)
{
    struct library_call call;

    begin(&call, uring, PEEKS, 0, NULL);
    return end(&call, LIBURING(io_uring_peek_batch_cqe)(uring, cqes, count));
}
EXPORT_EARLY(io_uring_peek_batch_cqe, "2.0");
