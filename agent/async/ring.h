/*
 * Observing an io_uring without changing it. Entries stay in both of its queues after they are
 * consumed, so each look reads on from where the last one stopped.
 *
 * All of this needs agent_active() and no held writer, keeps errno, and is safe in a signal
 * handler.
 */
#pragma once

#include "async/submissions.h"
#include "async/uring_abi.h"

/* Where the shared memory is. */
struct ring_view {
    const uint32_t *sq_head;
    const uint32_t *sq_tail;
    const uint32_t *sq_entries;
    const uint32_t *sq_array; /* NULL if position N holds entry N */
    const struct io_uring_sqe *sqes;
    const uint32_t *cq_head;
    const uint32_t *cq_tail;
    const struct io_uring_cqe *cqes;
};

struct registered_file {
    rprof_ref file;
    uint8_t kind;
    uint64_t end; /* of the last transfer */
};

struct ring {
    struct queue queue; /* its key is view.sq_head */
    struct ring_view view;
    bool visible; /* the view is whole */
    bool through_library;
    bool entered; /* by a system call that the agent saw */
    bool outran;  /* entries were overwritten between two looks: see ring_estimate() */
    bool shared;  /* with a parent or a child, whose requests are its own to count */
    int fd;       /* -1 if it has none */
    uint32_t sq_seen;
    uint32_t cq_seen;
    uint32_t cq_missed; /* completions before cq_seen that are left for ring_estimate() */
    uint64_t seen_ns;
    struct io_uring_params params;
    uint64_t inode;
    uint64_t registration; /* ring_registration(), or 0 */
    struct registered_file *files;
    uint32_t file_count;
    uint32_t file_capacity;
};

/* Each thread has its own table of registered rings. */
static inline uint64_t ring_registration(uint32_t index)
{
    return (uint64_t)this_thread.tid << 32 | index;
}

static inline const struct io_uring_sqe *ring_sqe(const struct ring *ring, uint32_t position)
{
    uint32_t mask = ring->params.sq_entries - 1;
    uint32_t index = ring->view.sq_array ? ring->view.sq_array[position & mask] : position & mask;

    if (unlikely(index > mask))
        return NULL;
    return &ring->view.sqes[index << !!(ring->params.flags & URING_SETUP_SQE128)];
}

static inline const struct io_uring_cqe *ring_cqe(const struct ring *ring, uint32_t position)
{
    uint32_t index = position & (ring->params.cq_entries - 1);

    return &ring->view.cqes[index << !!(ring->params.flags & URING_SETUP_CQE32)];
}

/* Whether the process may submit to it by calls that the agent does not see, or by none. */
static inline bool ring_may_have_unseen_requests(const struct ring *ring)
{
    return !ring->through_library &&
           (!ring->entered || ring->outran || (ring->params.flags & IORING_SETUP_SQPOLL));
}

/* rings.c: the set of rings. */

extern INTERNAL struct registry ring_registry;

/* A locked ring that is not visible yet, or NULL. */
struct ring *ring_create(int fd, const struct io_uring_params *params);
/* The ring is locked. Makes it visible if its view is now whole. */
void ring_reveal(struct ring *ring);
void ring_conceal(struct ring *ring);
void ring_view_submissions(struct ring *ring, const char *memory);
void ring_view_completions(struct ring *ring, const char *memory);
/* Catches up outside any call on the ring, or conceals it if its memory has gone. */
void ring_look_unasked(struct ring *ring);
/* Unlocks it too. */
void ring_destroy(struct ring *ring);

/* NULL if there is none. The result is not locked. */
struct ring *ring_by_descriptor(int fd, bool registered);
struct ring *ring_by_duplicate(int fd);

/* ring_observe.c. The ring is locked and visible. */

/* Counts what is new, and takes the requests before the position `sq_end` as submitted now. */
void ring_observe(struct ring *ring, uint32_t sq_end, uint64_t now_ns);
/* For a ring that always submits from its first entry. */
void ring_observe_rewound(struct ring *ring, uint32_t count, uint64_t now_ns);
/* Counts what is new. */
void ring_catch_up(struct ring *ring, uint64_t now_ns);
/* The same for a ring that is not locked, and may not be visible. */
void ring_look(struct ring *ring, uint64_t now_ns);

/* ring_estimate.c */

/* Attributes completions up to `cq_end` by the entries that are still there. */
void ring_estimate(struct ring *ring, uint32_t sq_end, uint32_t cq_end, uint64_t now_ns);
/* Adds completions to the gap that says so. */
void ring_note_estimated(uint32_t count);

/* ring_requests.c */

/* `fresh` says that the kernel has yet to read the entry, so what it points to is still there. */
void ring_describe(struct ring *ring, const struct io_uring_sqe *sqe, bool fresh,
                   struct request *request);
/* What a completion does to descriptors. `fresh` says that the program has yet to consume it. */
void ring_apply(struct ring *ring, const struct request *request, int result, bool fresh);

/* ring_files.c: registered files. The ring is locked. */

void ring_files_register(struct ring *ring, const int *fds, uint32_t count);
void ring_files_update(struct ring *ring, uint32_t first, const int *fds, uint32_t count);
void ring_files_set(struct ring *ring, uint32_t slot, rprof_ref file, enum rprof_kind kind);
/* As request_on_descriptor(). */
uint64_t *request_on_slot(struct request *request, struct ring *ring, uint32_t slot);
bool ring_files_has(const struct ring *ring, uint32_t slot);

/* ring_calls.c */

/* Setting a ring up gave `error`, an errno. */
void ring_refused(int error);

/*
 * Inside a call on the ring, and without its lock: whether a look could find anything. It spares
 * most calls the lock and the clock.
 */
ALWAYS_INLINE bool ring_has_news(const struct ring *ring)
{
    const uint32_t *sq_tail = rprof_load(&ring->view.sq_tail);
    const uint32_t *cq_tail = rprof_load(&ring->view.cq_tail);

    return sq_tail && cq_tail &&
           (rprof_load(cq_tail) != rprof_load(&ring->cq_seen) ||
            rprof_load(sq_tail) != rprof_load(&ring->sq_seen) || ring->queue.inherited);
}

/* Inside a call on the ring: whether waiting for that many completions may sleep. */
ALWAYS_INLINE bool ring_may_sleep(const struct ring *ring, uint32_t count)
{
    const uint32_t *head = ring ? rprof_load(&ring->view.cq_head) : NULL;
    const uint32_t *tail = ring ? rprof_load(&ring->view.cq_tail) : NULL;

    return count > (head && tail ? rprof_load(tail) - rprof_load(head) : 0);
}
