/*
 * Counting requests, completions and waits. All of it needs agent_active() and no held writer, keeps
 * errno, and is safe in a signal handler.
 */
#pragma once

#include "async/queue.h"
#include "io/call.h"
#include "rprof/async.h"

void account_queue(enum rprof_interface interface, uint64_t entries);

/* Requests that only the kernel counted. */
void account_unobserved(enum rprof_interface interface, uint64_t count);

/* Requests on storage whose completions are counted by other means than matching. */
void account_written_off(enum rprof_interface interface, uint64_t on_storage);

/* Notes the offset of a read or write. `end` is where the one before it ended; -1 goes on there. */
ALWAYS_INLINE void request_place(struct request *request, uint64_t *end, int64_t offset,
                                 uint64_t length)
{
    uint64_t start = offset < 0 ? rprof_load(end) : (uint64_t)offset;

    request->length = length < UINT32_MAX ? (uint32_t)length : UINT32_MAX;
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

/* The requests of one submitting call. The rest of this needs the queue locked. */
struct batch {
    uint32_t requests;
    uint32_t on_storage;
    uint32_t others;
    rprof_ref file;
};

/* Adds a request to those in flight. */
void batch_add(struct batch *batch, struct queue *queue, const struct request *request);

/* Takes back a request that the kernel did not accept. */
void batch_withdraw(struct batch *batch, struct queue *queue, struct request *request);

/* `depth` requests, these among them, are submitted and not reaped; 0 if unknown. The lock is not needed. */
void batch_count(const struct batch *batch, enum rprof_interface interface, uint32_t depth);

/* `result` is a count of bytes, or a negative errno. The lock is not needed. */
void account_result(enum rprof_interface interface, const struct request *request, int64_t result,
                    uint64_t now_ns);

/* Counts a request's last completion, and removes it. */
void account_completion(struct queue *queue, struct request *request, int64_t result,
                        uint64_t now_ns);

/* A call that submits or waits. Must be on the stack. */
struct queue_wait {
    struct io_call call;
    bool on_storage;
    bool outermost;
};

/* `queue` may be NULL, and is not locked. */
void wait_begin(struct queue_wait *wait, enum rprof_interface interface, const struct queue *queue,
                uintptr_t caller);

/* Returns the time, or 0 if the agent is no longer measuring the process that began the call. */
uint64_t wait_end(struct queue_wait *wait);
