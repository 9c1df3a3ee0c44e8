/* The rings of the process, from their set-up until their memory goes. */
#include <sys/stat.h>

#include "async/peek.h"
#include "async/ring.h"
#include "async/uring.h"
#include "async/watch.h"
#include "platform/clock.h"
#include "platform/kernel.h"

enum {
    RECENT_DESCRIPTORS = 64,
    RINGS_PER_TICK = 16,
};

struct registry ring_registry;
static struct ring *recent[RECENT_DESCRIPTORS];

static struct ring *first_ring(void)
{
    return (struct ring *)rprof_acquire(&ring_registry.first);
}

static struct ring *next_ring(const struct ring *ring)
{
    return (struct ring *)ring->queue.next;
}

static uint64_t inode_of(int fd)
{
    struct stat status = {0};

    return kernel(SYS_fstat, fd, &status) == 0 ? status.st_ino : 0;
}

/* A descriptor, a registration or a mapping keeps a ring alive. */
static void unlock_or_destroy(struct ring *ring)
{
    if (ring->fd >= 0 || ring->registration ||
        (ring->visible && (ring->through_library || !(ring->params.flags & URING_SETUP_NO_MMAP))))
        queue_unlock(&ring->queue);
    else
        ring_destroy(ring);
}

struct ring *ring_create(int fd, const struct io_uring_params *params)
{
    /* A ring that still has this number was closed by a call that no wrapper saw. */
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        if (fd >= 0 && rprof_load(&ring->fd) == fd && queue_lock(&ring->queue)) {
            rprof_store(&ring->fd, -1);
            unlock_or_destroy(ring);
        }
    }

    struct ring *ring =
        (struct ring *)registry_claim(&ring_registry, sizeof(*ring), RPROF_VIA_IO_URING);

    if (!ring)
        return NULL;
    ring->through_library = ring->entered = ring->outran = ring->shared = false;
    ring->fd = fd;
    ring->sq_seen = ring->cq_seen = 0;
    ring->seen_ns = clock_now();
    ring->params = *params;
    ring->inode = inode_of(fd);
    ring->file_count = 0;
    tally_queue(RPROF_VIA_IO_URING, params->sq_entries);
    return ring;
}

void ring_reveal(struct ring *ring)
{
    ring->visible = ring->view.sq_head && ring->view.cq_head && ring->view.sqes;
    if (ring->visible)
        rprof_store(&ring->queue.key, (uintptr_t)ring->view.sq_head);
}

void ring_conceal(struct ring *ring)
{
    ring->visible = false;
    ring->view = (struct ring_view){0};
    rprof_store(&ring->queue.key, 0);
}

void ring_destroy(struct ring *ring)
{
    ring_conceal(ring);
    rprof_store(&ring->fd, -1);
    rprof_store(&ring->registration, 0);
    registry_release(&ring->queue);
}

static bool is_named(const struct ring *ring, int fd, bool registered)
{
    return registered ? rprof_load(&ring->registration) == ring_registration(fd)
                      : fd >= 0 && rprof_load(&ring->fd) == fd && rprof_load(&ring->queue.in_use);
}

struct ring *ring_by_descriptor(int fd, bool registered)
{
    struct ring **hint = &recent[(unsigned)fd % RECENT_DESCRIPTORS];
    struct ring *ring = rprof_load(hint);

    if (likely(ring && is_named(ring, fd, registered)))
        return ring;
    for (ring = first_ring(); ring && !is_named(ring, fd, registered);)
        ring = next_ring(ring);
    if (ring)
        rprof_store(hint, ring);
    return ring;
}

struct ring *ring_by_duplicate(int fd)
{
    uint64_t inode = inode_of(fd);
    struct ring *found = NULL;

    for (struct ring *ring = first_ring(); ring && inode; ring = next_ring(ring)) {
        if (!rprof_load(&ring->queue.in_use) || ring->inode != inode)
            continue;
        /* Older kernels give all rings one inode. */
        if (found)
            return NULL;
        found = ring;
    }
    return found;
}

bool uring_knows(int fd)
{
    uint64_t inode = inode_of(fd);

    /* A ring that was just torn down keeps its inode here, for the moment until it is closed. */
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        if (ring->inode == inode)
            return true;
    }
    return false;
}

/* Outside a call on the ring, only the kernel can say that its memory is still there. */
static bool still_mapped(const struct ring *ring)
{
    const struct ring_view *view = &ring->view;

    return page_is_readable((uintptr_t)view->sq_head) && page_is_readable((uintptr_t)view->sqes) &&
           page_is_readable((uintptr_t)ring_cqe(ring, ring->params.cq_entries - 1)) &&
           *view->sq_entries == ring->params.sq_entries;
}

void ring_look_unasked(struct ring *ring)
{
    if (!ring->visible || ring->queue.inherited)
        return;
    /* Whatever else such a ring has been given came from a process that shares it. */
    if (!ring_may_have_unseen_requests(ring) && !ring->queue.requests.count)
        return;
    if (page_is_readable((uintptr_t)ring->view.cq_tail) && !ring->queue.requests.count &&
        rprof_load(ring->view.cq_tail) == ring->cq_seen)
        return;
    if (still_mapped(ring))
        ring_catch_up(ring, clock_now());
    else
        ring_conceal(ring);
}

static void look_and_unlock(struct ring *ring)
{
    ring_look_unasked(ring);
    unlock_or_destroy(ring);
}

void uring_tick(void)
{
    static struct ring *resume;
    struct ring *ring = rprof_load(&resume) ?: first_ring();

    for (unsigned looks = 0; ring && looks < RINGS_PER_TICK; ring = next_ring(ring)) {
        if (rprof_load(&ring->queue.in_use) && queue_try_lock(&ring->queue)) {
            look_and_unlock(ring);
            looks++;
        }
    }
    rprof_store(&resume, ring);
}

void uring_image_ends(void)
{
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        if (rprof_load(&ring->queue.in_use) && queue_lock(&ring->queue))
            look_and_unlock(ring);
    }
}

/* The child may go on to overwrite what this process has not read yet. */
void uring_forking(void)
{
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        if (rprof_load(&ring->queue.in_use) && queue_lock(&ring->queue)) {
            ring_look_unasked(ring);
            ring->shared = true;
            queue_unlock(&ring->queue);
        }
    }
}

void uring_forked(void)
{
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        queue_inherit(&ring->queue);
        ring->registration = 0;
        /* These were records of the parent's segment. */
        for (uint32_t slot = 0; slot < ring->file_count; slot++)
            ring->files[slot].file = 0;
    }
}

void ring_view_submissions(struct ring *ring, const char *memory)
{
    const struct io_sqring_offsets *at = &ring->params.sq_off;

    ring->view.sq_head = (const uint32_t *)(memory + at->head);
    ring->view.sq_tail = (const uint32_t *)(memory + at->tail);
    ring->view.sq_entries = (const uint32_t *)(memory + at->ring_entries);
    if (!(ring->params.flags & URING_SETUP_NO_SQARRAY))
        ring->view.sq_array = (const uint32_t *)(memory + at->array);
}

void ring_view_completions(struct ring *ring, const char *memory)
{
    const struct io_cqring_offsets *at = &ring->params.cq_off;

    ring->view.cq_head = (const uint32_t *)(memory + at->head);
    ring->view.cq_tail = (const uint32_t *)(memory + at->tail);
    ring->view.cqes = (const struct io_uring_cqe *)(memory + at->cqes);
}

void rings_mapped(void *address, int fd, int64_t offset)
{
    struct ring *ring = ring_by_descriptor(fd, false);

    if (!ring || !queue_lock(&ring->queue))
        return;
    if (offset == IORING_OFF_SQES && !ring->view.sqes)
        ring->view.sqes = address;
    if (offset == IORING_OFF_SQ_RING && !ring->view.sq_head)
        ring_view_submissions(ring, address);
    if (offset == IORING_OFF_CQ_RING ||
        (offset == IORING_OFF_SQ_RING && (ring->params.features & IORING_FEAT_SINGLE_MMAP) &&
         !ring->view.cq_head))
        ring_view_completions(ring, address);
    ring_reveal(ring);
    queue_unlock(&ring->queue);
}

static bool lies_within(const struct ring *ring, uintptr_t start, size_t length)
{
    const struct ring_view *view = &ring->view;

    return (view->sq_head && (uintptr_t)view->sq_head - start < length) ||
           (view->cq_head && (uintptr_t)view->cq_head - start < length) ||
           (view->sqes && (uintptr_t)view->sqes - start < length);
}

void uring_unmapping(void *address, size_t length)
{
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        if (!lies_within(ring, (uintptr_t)address, length) || !queue_lock(&ring->queue))
            continue;
        if (lies_within(ring, (uintptr_t)address, length)) {
            ring_look_unasked(ring);
            ring_conceal(ring);
        }
        unlock_or_destroy(ring);
    }
}

/* Requests that no call announced name their files by descriptors, which must still be open. */
void rings_closing(unsigned first, unsigned last)
{
    for (struct ring *ring = first_ring(); ring; ring = next_ring(ring)) {
        int fd = rprof_load(&ring->fd);
        bool closes = fd >= 0 && (unsigned)fd >= first && (unsigned)fd <= last;

        if (!(closes || (ring->visible && ring_may_have_unseen_requests(ring))) ||
            !queue_lock(&ring->queue))
            continue;
        if (closes)
            rprof_store(&ring->fd, -1);
        look_and_unlock(ring);
    }
}
