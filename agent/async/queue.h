/*
 * What a ring, an aio context and the POSIX aio queue have in common: a lock, and a place in a
 * registry. All of it needs agent_active(), keeps errno, and is safe in a signal handler.
 */
#pragma once

#include "async/requests.h"
#include "thread/thread.h"

struct queue {
    uint32_t holder; /* the thread that has the lock, or 0 */
    uint32_t in_use;
    uintptr_t key; /* what the program's calls name it by; 0 if nothing does yet */
    struct queue *next;
    uint8_t interface;
    bool inherited; /* from the parent, and not used since: its memory may not have come along */
    bool abandoned;
    uint32_t refusals; /* of the lock to its own holder, in a row */

    struct requests requests;
    uint32_t in_flight;    /* those of them that are I/O */
    uint32_t on_storage;   /* and on a file or block device */
    rprof_ref sole_file;   /* of all that are in flight, or 0 */
    rprof_ref latest_file; /* of the request on storage that last began or ended */
};

enum {
    REGISTRY_RECENT = 64,
};

/* Queues are reused but never freed, so a pointer to one is always good to follow. */
struct registry {
    struct queue *first;
    struct queue *recent[REGISTRY_RECENT];
};

/* A locked, empty queue at the start of `bytes` bytes, zeroed unless it was used before; or NULL.
 */
struct queue *registry_claim(struct registry *registry, size_t bytes,
                             enum rprof_interface interface);
/* The queue must be locked, and is unlocked here. */
void registry_release(struct queue *queue);

struct queue *registry_search(struct registry *registry, uintptr_t key);

ALWAYS_INLINE struct queue **registry_recent(struct registry *registry, uintptr_t key)
{
    return &registry->recent[(key * 0x9e3779b97f4a7c15 >> 32) % REGISTRY_RECENT];
}

/* NULL if no queue has that key, which is not 0. */
ALWAYS_INLINE struct queue *registry_find(struct registry *registry, uintptr_t key)
{
    struct queue *queue = rprof_load(registry_recent(registry, key));

    return likely(queue && rprof_load(&queue->key) == key) ? queue : registry_search(registry, key);
}

void queue_note_untracked(void);

/* A request to fill in and give to batch_add(), or NULL. These three need the lock. */
ALWAYS_INLINE struct request *queue_new_request(struct queue *queue, uint64_t key, uint64_t now_ns)
{
    struct request *request = requests_new(&queue->requests, key, now_ns);

    if (unlikely(!request))
        queue_note_untracked();
    return request;
}

static inline void queue_retire(struct queue *queue, struct request *request)
{
    queue->in_flight -= request->op != RPROF_OP_NONE;
    queue->on_storage -= request_is_on_storage(request);
    requests_remove(&queue->requests, request);
}

/* Forgets the requests in flight. */
void queue_clear(struct queue *queue);

/* In a forked child: they were the parent's, and so was the lock. */
void queue_inherit(struct queue *queue);

ALWAYS_INLINE bool queue_try_lock(struct queue *queue)
{
    uint32_t nobody = 0;

    return __atomic_compare_exchange_n(&queue->holder, &nobody, this_thread.tid, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

bool queue_lock_slowly(struct queue *queue);

/*
 * The lock is never held across a call of the program's. This fails, rather than hang, in a signal
 * handler that interrupted the holder, and if the holder never came back.
 */
ALWAYS_INLINE bool queue_lock(struct queue *queue)
{
    return likely(queue_try_lock(queue)) || queue_lock_slowly(queue);
}

ALWAYS_INLINE void queue_unlock(struct queue *queue)
{
    queue->refusals = 0;
    rprof_release(&queue->holder, 0);
}
