#include "async/queue.h"

#include "async/watch.h"
#include "platform/kernel.h"
#include "publish/gaps.h"

enum {
    SPINS = 2000,
    NAP_NS = 50 * 1000,
    MOST_NAPS = 20000,
    MOST_REFUSALS = 256,
};

static struct gap abandoned_gap = {
    .id = "queue-abandoned",
    .message = "a queue of asynchronous requests is no longer counted: memory ran out, or a signal "
               "handler did not return to the code that observes it",
};

static struct gap untracked_gap = {
    .id = "queue-too-deep",
    .message = "requests were not counted because over a million were in flight on one queue, or "
               "memory ran out",
};

struct queue *registry_claim(struct registry *registry, size_t bytes,
                             enum rprof_interface interface)
{
    struct queue *queue;

    for (queue = rprof_acquire(&registry->first); queue; queue = queue->next) {
        if (rprof_load(&queue->in_use) || !queue_try_lock(queue))
            continue;
        if (!queue->in_use)
            break;
        queue_unlock(queue);
    }
    if (!queue) {
        queue = kernel_map(bytes);
        if (!queue) {
            gap_add(&abandoned_gap, 1);
            return NULL;
        }
        queue->holder = this_thread.tid;
        queue->interface = interface;
        queue->next = rprof_load(&registry->first);
        while (!__atomic_compare_exchange_n(&registry->first, &queue->next, queue, true,
                                            __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            ;
    }
    queue->inherited = false;
    rprof_store(&queue->in_use, true);
    rprof_store(&rings_exist, true);
    return queue;
}

void registry_release(struct queue *queue)
{
    queue_clear(queue);
    rprof_store(&queue->key, 0);
    rprof_store(&queue->in_use, false);
    queue_unlock(queue);
}

struct queue *registry_search(struct registry *registry, uintptr_t key)
{
    for (struct queue *queue = rprof_acquire(&registry->first); queue; queue = queue->next) {
        if (rprof_load(&queue->key) == key) {
            rprof_store(registry_recent(registry, key), queue);
            return queue;
        }
    }
    return NULL;
}

COLD void queue_note_untracked(void)
{
    gap_add(&untracked_gap, 1);
}

void queue_clear(struct queue *queue)
{
    requests_clear(&queue->requests);
    queue->in_flight = queue->on_storage = 0;
    queue->sole_file = queue->latest_file = 0;
}

void queue_inherit(struct queue *queue)
{
    /* Another of the parent's threads may have been in the midst of changing the table. */
    if (queue->holder && queue->holder != this_thread.tid)
        queue->requests = (struct requests){0};
    queue_clear(queue);
    queue->inherited = true;
    queue->abandoned = false;
    queue->holder = 0;
}

static bool abandon(struct queue *queue)
{
    if (!__atomic_exchange_n(&queue->abandoned, true, __ATOMIC_RELAXED))
        gap_add(&abandoned_gap, 1);
    return false;
}

bool queue_lock_slowly(struct queue *queue)
{
    if (rprof_load(&queue->abandoned))
        return false;
    if (rprof_load(&queue->holder) == this_thread.tid)
        return ++queue->refusals > MOST_REFUSALS && abandon(queue);
    for (unsigned tries = 0; tries < SPINS + MOST_NAPS; tries++) {
        if (!rprof_load(&queue->holder) && queue_try_lock(queue))
            return true;
        if (tries >= SPINS)
            kernel_sleep(NAP_NS);
    }
    return abandon(queue);
}
