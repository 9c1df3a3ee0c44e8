/*
 * A call that submits to a queue or waits on it: timed, published as in flight and sampled. No
 * writer is held, and the queue is not locked. Keeps errno, and is safe in a signal handler.
 *
 *     wait_begin(&wait, interface, queue, CALLER, clock_now());
 *     result = NEXT(name)(...);
 *     if (wait_end(&wait)) {
 *         ...count the completions...
 *         wait_sample(&wait, queue);
 *     }
 */
#pragma once

#include "async/queue.h"
#include "async/tally.h"
#include "calls/timing.h"

enum {
    /* A library's calls of its own functions lie closer than this; a signal frame is larger. */
    NESTED_CALL_BYTES = 1024,
};

/* Must be on the stack. */
struct queue_wait {
    struct io_call call;
    bool on_storage;
    bool nested; /* in another that counts its time */
};

/* `queue` may be NULL. `now_ns` is 0 if the agent is not active. */
ALWAYS_INLINE void wait_begin(struct queue_wait *wait, enum rprof_interface interface,
                              const struct queue *queue, uintptr_t caller, uint64_t now_ns)
{
    struct io_call *call = &wait->call;

    wait->nested = now_ns && this_io.call - (uintptr_t)call - 1 < NESTED_CALL_BYTES;
    if (unlikely(!now_ns || wait->nested)) {
        *call = (struct io_call){0};
        wait->on_storage = false;
        return;
    }
    wait->on_storage = queue && rprof_load(&queue->on_storage);
    call->descriptor = NULL;
    call->file = queue && rprof_load(&queue->in_flight) ? rprof_load(&queue->sole_file) : 0;
    call->kind = RPROF_KIND_UNKNOWN;
    timing_start(call, RPROF_OP_WAIT, interface, caller, now_ns);
}

ALWAYS_INLINE void wait_count_in_cell(struct writer *writer, enum rprof_interface interface,
                                      uint64_t time_ns)
{
    struct rprof_cell *cell = recent_cell(writer, 0, RPROF_OP_WAIT, interface);

    if (unlikely(!cell)) {
        cells_count_slowly(
            writer,
            &(struct outcome){.op = RPROF_OP_WAIT, .interface = interface, .time_ns = time_ns});
        return;
    }
    writer_update_begin(writer, &cell->sequence, RPROF_SHORT_CELL_BYTES);
    cell->ops++;
    cell->time_ns += time_ns;
    writer_update_end(&cell->sequence);
}

/* Returns the time, or 0 if the agent is no longer measuring the process that began the call. */
ALWAYS_INLINE uint64_t wait_end(struct queue_wait *wait)
{
    struct io_call *call = &wait->call;

    if (unlikely(wait->nested))
        return agent_active() ? clock_now() : 0;
    if (!timing_stop(call))
        return 0;

    enum rprof_interface interface = call->interface;
    uint64_t time_ns = call->time_ns;
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    wait_count_in_cell(writer, interface, time_ns);
    if (likely(tally)) {
        tally->wait_ns += time_ns;
        tally->storage_wait_ns += wait->on_storage ? time_ns : 0;
    }
    tally_leave(writer);
    return call->start_ns + time_ns;
}

/* A wait for several files is put down to the one whose request ended it. */
ALWAYS_INLINE void wait_sample(struct queue_wait *wait, const struct queue *queue)
{
    if (unlikely(wait->nested))
        return;
    if (!wait->call.file && wait->on_storage)
        wait->call.file = rprof_load(&queue->latest_file);
    timing_report_wait(&wait->call);
}
