/* liburing's calls that set a ring up, register files with it and tear it down. */

#include "async/liburing_binding.h"

static void view_library(struct ring *ring, const struct io_uring *uring)
{
    ring->through_library = true;
    ring->params.flags = uring->flags ?: ring->params.flags;
    ring->params.sq_entries = *uring->sq.kring_entries;
    ring->params.cq_entries = *uring->cq.kring_entries;
    ring->view = (struct ring_view){
        .sq_head = uring->sq.khead,
        .sq_tail = uring->sq.ktail,
        .sq_entries = uring->sq.kring_entries,
        .sqes = uring->sq.sqes,
        .cq_head = uring->cq.khead,
        .cq_tail = uring->cq.ktail,
        .cqes = uring->cq.cqes,
    };
    ring_reveal(ring);
}

/* A ring that was set up through the system call, and is now given to the library; locked. */
static struct ring *lock_raw_ring(const struct io_uring *uring, int fd)
{
    struct ring *ring = (struct ring *)registry_find(&ring_registry, (uintptr_t)uring->sq.khead);

    if (!ring) {
        ring = ring_by_descriptor(fd, false);
        if (ring && (ring->through_library || ring->visible))
            return NULL;
    }
    return ring && queue_lock(&ring->queue) ? ring : NULL;
}

struct ring *ring_adopt(const struct io_uring *uring, int fd)
{
    if (!uring->sq.khead || !uring->cq.kring_entries)
        return NULL;

    struct ring *ring = lock_raw_ring(uring, fd);

    if (!ring) {
        struct io_uring_params params = {.sq_entries = *uring->sq.kring_entries};

        ring = ring_create(fd, &params);
        if (!ring)
            return NULL;
        ring->sq_seen = *uring->sq.khead;
        ring->cq_seen = *uring->cq.khead;
        descriptor_forget(fd);
    }
    view_library(ring, uring);
    queue_unlock(&ring->queue);
    return ring;
}

/* The ring, locked, if the call succeeded and is measured. */
static struct ring *lock_after(const struct io_uring *uring, int result)
{
    struct ring *ring = result >= 0 && agent_active() ? ring_of(uring) : NULL;

    return ring && queue_lock(&ring->queue) ? ring : NULL;
}

static int was_set_up(const struct io_uring *uring, int result)
{
    struct ring *ring = lock_after(uring, result);

    if (ring && (ring->sq_seen != *uring->sq.khead || ring->queue.inherited)) {
        /* It belonged to an earlier ring, whose memory was freed unseen and is now reused. */
        ring_destroy(ring);
        ring = lock_after(uring, result);
    }
    if (ring) {
        view_library(ring, uring);
        queue_unlock(&ring->queue);
    } else if (result < 0 && agent_active()) {
        ring_refused(-result);
    }
    return result;
}

WRAPPER int wrap_io_uring_queue_init(unsigned entries, struct io_uring *uring, unsigned flags)
{
    return was_set_up(uring, LIBURING(io_uring_queue_init)(entries, uring, flags));
}
EXPORT_EARLY(io_uring_queue_init, "2.0");

WRAPPER int wrap_io_uring_queue_init_params(unsigned entries, struct io_uring *uring, void *params)
{
    return was_set_up(uring, LIBURING(io_uring_queue_init_params)(entries, uring, params));
}
EXPORT_EARLY(io_uring_queue_init_params, "2.0");

WRAPPER int wrap_io_uring_queue_init_mem(unsigned entries, struct io_uring *uring, void *params,
                                         void *memory, size_t bytes)
{
    return was_set_up(uring,
                      LIBURING(io_uring_queue_init_mem)(entries, uring, params, memory, bytes));
}
EXPORT_SINCE(io_uring_queue_init_mem, "2.5");

WRAPPER int wrap_io_uring_queue_mmap(int fd, void *params, struct io_uring *uring)
{
    int result = LIBURING(io_uring_queue_mmap)(fd, params, uring);

    /* Some versions leave the descriptor for their caller to fill in. */
    if (result >= 0 && agent_active())
        ring_adopt(uring, fd);
    return result;
}
EXPORT_EARLY(io_uring_queue_mmap, "2.0");

/* Takes a last look before the library unmaps the queues. Returns the ring, locked, or NULL. */
static struct ring *look_last(const struct io_uring *uring)
{
    struct queue *queue = agent_active() && uring->sq.khead
                              ? registry_find(&ring_registry, (uintptr_t)uring->sq.khead)
                              : NULL;
    struct ring *ring = (struct ring *)queue;

    if (!queue || !queue_lock(queue))
        return NULL;
    ring_look_unasked(ring);
    ring_conceal(ring);
    return ring;
}

WRAPPER void wrap_io_uring_queue_exit(struct io_uring *uring)
{
    struct ring *ring = look_last(uring);

    if (ring) {
        descriptor_forget(ring->fd);
        ring_destroy(ring);
    }
    LIBURING(io_uring_queue_exit)(uring);
}
EXPORT_EARLY(io_uring_queue_exit, "2.0");

WRAPPER int wrap_io_uring_resize_rings(struct io_uring *uring, void *params)
{
    struct ring *ring = look_last(uring);

    if (ring)
        queue_unlock(&ring->queue);

    int result = LIBURING(io_uring_resize_rings)(uring, params);

    if (ring && agent_active() && queue_lock(&ring->queue)) {
        view_library(ring, uring);
        queue_unlock(&ring->queue);
    }
    return result;
}
EXPORT_SINCE(io_uring_resize_rings, "2.9");

static int registered(const struct io_uring *uring, const int *fds, unsigned count, int result)
{
    struct ring *ring = lock_after(uring, result);

    if (ring) {
        ring_files_register(ring, fds, count);
        queue_unlock(&ring->queue);
    }
    return result;
}

/* The result is how many were updated. */
static int updated(const struct io_uring *uring, unsigned first, const int *fds, int result)
{
    struct ring *ring = lock_after(uring, result);

    if (ring) {
        ring_files_update(ring, first, fds, result);
        queue_unlock(&ring->queue);
    }
    return result;
}

WRAPPER int wrap_io_uring_register_files(struct io_uring *uring, const int *fds, unsigned count)
{
    return registered(uring, fds, count, LIBURING(io_uring_register_files)(uring, fds, count));
}
EXPORT_EARLY(io_uring_register_files, "2.0");

WRAPPER int wrap_io_uring_register_files_tags(struct io_uring *uring, const int *fds,
                                              const void *tags, unsigned count)
{
    return registered(uring, fds, count,
                      LIBURING(io_uring_register_files_tags)(uring, fds, tags, count));
}
EXPORT_EARLY(io_uring_register_files_tags, "2.1");

WRAPPER int wrap_io_uring_register_files_sparse(struct io_uring *uring, unsigned count)
{
    return registered(uring, NULL, count, LIBURING(io_uring_register_files_sparse)(uring, count));
}
EXPORT_EARLY(io_uring_register_files_sparse, "2.2");

WRAPPER int wrap_io_uring_unregister_files(struct io_uring *uring)
{
    return registered(uring, NULL, 0, LIBURING(io_uring_unregister_files)(uring));
}
EXPORT_EARLY(io_uring_unregister_files, "2.0");

WRAPPER int wrap_io_uring_register_files_update(struct io_uring *uring, unsigned first,
                                                const int *fds, unsigned count)
{
    return updated(uring, first, fds,
                   LIBURING(io_uring_register_files_update)(uring, first, fds, count));
}
EXPORT_EARLY(io_uring_register_files_update, "2.0");

WRAPPER int wrap_io_uring_register_files_update_tag(struct io_uring *uring, unsigned first,
                                                    const int *fds, const void *tags,
                                                    unsigned count)
{
    return updated(uring, first, fds,
                   LIBURING(io_uring_register_files_update_tag)(uring, first, fds, tags, count));
}
EXPORT_EARLY(io_uring_register_files_update_tag, "2.1");
