/*
 * Counting requests, completions and waits. All of it needs agent_active() and no held writer,
 * keeps errno, and is safe in a signal handler.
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

void account_untracked(void);

/* A request to fill in and give to batch_add(), or NULL. */
ALWAYS_INLINE struct request *queue_new_request(struct queue *queue, uint64_t key, uint64_t now_ns)
{
    struct request *request = requests_new(&queue->requests, key, now_ns);

    if (unlikely(!request))
        account_untracked();
    return request;
}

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
    if (request_is_on_storage(request)) {
        queue->on_storage++;
        batch->on_storage++;
        batch->file = request->file;
    }
}

ALWAYS_INLINE void queue_retire(struct queue *queue, struct request *request)
{
    queue->in_flight -= request->op != RPROF_OP_NONE;
    queue->on_storage -= request_is_on_storage(request);
    requests_remove(&queue->requests, request);
}

/* Takes back a request that the kernel did not accept. */
void batch_withdraw(struct batch *batch, struct queue *queue, struct request *request);

/* `depth` requests, these among them, are submitted and not reaped; 0 if unknown. The lock is not
 * needed. */
void batch_count(const struct batch *batch, enum rprof_interface interface, uint32_t depth);

/* `result` is a count of bytes, or a negative errno. The lock is not needed. */
void account_result(enum rprof_interface interface, const struct request *request, int64_t result,
                    uint64_t now_ns);

/* Counts a request's last completion, and removes it. */
void account_completion(struct queue *queue, struct request *request, int64_t result,
                        uint64_t now_ns);

/* Counts the queue's run, if it has one. */
void account_run(struct queue *queue, uint64_t now_ns);

/* As account_completion(), for one of many that are seen together. End with account_run(). */
ALWAYS_INLINE void account_in_run(struct queue *queue, struct request *request, int64_t result,
                                  uint64_t now_ns)
{
    struct run *run = &queue->run;

    if (unlikely(!request_moves_data(request) || result < 0 ||
                 (request->flags & ~(REQUEST_SEQUENTIAL | REQUEST_UNALIGNED)))) {
        account_completion(queue, request, result, now_ns);
        return;
    }
    if (!run->count || run->like.file != request->file || run->like.op != request->op ||
        run->like.start_ns != request->start_ns || run->result != result) {
        if (run->count)
            account_run(queue, now_ns);
        *run = (struct run){.like = *request, .result = result};
    }
    run->count++;
    run->sequential += !!(request->flags & REQUEST_SEQUENTIAL);
    run->unaligned += !!(request->flags & REQUEST_UNALIGNED);
    queue_retire(queue, request);
}

/* A call that submits or waits. Must be on the stack. */
struct queue_wait {
    struct io_call call;
    bool on_storage;
    bool outermost;
};

/* `queue` may be NULL, and is not locked. `now_ns` is 0 if the agent is not active. */
void wait_begin(struct queue_wait *wait, enum rprof_interface interface, const struct queue *queue,
                uintptr_t caller, uint64_t now_ns);

/* Returns the time, or 0 if the agent is no longer measuring the process that began the call. */
uint64_t wait_end(struct queue_wait *wait);
