/*
 * Noting the requests of a submitting call. All of it needs agent_active() and no held writer,
 * keeps errno, and is safe in a signal handler.
 */
#pragma once

#include "async/queue.h"
#include "async/tally.h"
#include "calls/descriptors.h"

/* Notes the offset of a read or write. `end` is where the one before it ended; -1 goes on there. */
ALWAYS_INLINE void request_place(struct request *request, uint64_t *end, int64_t offset,
                                 uint64_t length)
{
    uint64_t start = offset < 0 ? rprof_load(end) : (uint64_t)offset;

    request->length = length < REQUEST_ANY_LENGTH ? (uint32_t)length : REQUEST_ANY_LENGTH;
    if (request->kind != RPROF_KIND_FILE && request->kind != RPROF_KIND_BLOCK)
        return;
    if (start == rprof_load(end))
        request->flags |= REQUEST_SEQUENTIAL;
    if (((offset < 0 ? 0 : start) | length) % RPROF_ALIGNMENT)
        request->flags |= REQUEST_UNALIGNED;
    rprof_store(end, start + length);
}

/* Gives a request the file that a descriptor stands for. Returns where its last transfer ended. */
ALWAYS_INLINE uint64_t *request_on_descriptor(struct request *request, int fd)
{
    static uint64_t nowhere;
    struct descriptor *descriptor = descriptor_find(fd);

    if (unlikely(!descriptor))
        return &nowhere;
    request->file = descriptor->file;
    request->kind = descriptor->kind;
    return &descriptor->cursor->end;
}

/* The requests of one call. */
struct batch {
    uint32_t requests;
    uint32_t on_storage;
    uint32_t others;
    rprof_ref file;
};

/* The queue is locked. */
ALWAYS_INLINE void batch_add(struct batch *batch, struct queue *queue, struct request *request)
{
    requests_insert(&queue->requests, request);
    if (unlikely(request->op == RPROF_OP_NONE)) {
        batch->others++;
        return;
    }
    queue->sole_file = !queue->in_flight || queue->sole_file == request->file ? request->file : 0;
    queue->in_flight++;
    batch->requests++;
    if (likely(kind_is_storage(request->kind))) {
        queue->on_storage++;
        batch->on_storage++;
        queue->latest_file = batch->file = request->file;
    }
}

/* Takes back a request that the kernel did not accept. The queue is locked. */
static inline void batch_withdraw(struct batch *batch, struct queue *queue, struct request *request)
{
    batch->others -= request->op == RPROF_OP_NONE;
    batch->requests -= request->op != RPROF_OP_NONE;
    batch->on_storage -= request_is_on_storage(request);
    queue_retire(queue, request);
}

/* `depth` requests, these among them, are submitted and not reaped; 0 if that is unknown. */
ALWAYS_INLINE void batch_count(const struct batch *batch, enum rprof_interface interface,
                               uint32_t depth)
{
    struct writer *writer = agent_writer();
    struct rprof_queue *tally = tally_of(writer, interface);

    if (likely(tally)) {
        tally->other_requests += batch->others;
        tally->submitted += batch->requests;
        tally->unfinished += batch->on_storage;
        if (batch->file)
            tally->file = batch->file;
        if (likely(batch->requests && depth)) {
            tally->batch[rprof_bucket(batch->requests, RPROF_DEPTH_BUCKETS)]++;
            tally->depth[rprof_bucket(depth, RPROF_DEPTH_BUCKETS)] += batch->requests;
            if (unlikely(depth > tally->max_depth))
                tally->max_depth = depth;
        }
    }
    tally_leave(writer);
}
