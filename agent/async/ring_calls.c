/* The three system calls of io_uring, however the program came to make them. */
#include <errno.h>

#include "async/peek.h"
#include "async/redirect.h"
#include "async/ring.h"
#include "async/shield.h"
#include "async/unseen.h"
#include "async/uring.h"
#include "async/wait.h"
#include "calls/claim.h"
#include "calls/descriptors.h"
#include "platform/clock.h"
#include "publish/gaps.h"

static struct gap refused_gap = {
    .id = "io-uring-refused",
    .message =
        "the program asked for io_uring and was refused, by a seccomp profile such as a "
        "container's, by kernel.io_uring_disabled or by an old kernel; whatever it fell back "
        "on is what this report shows",
};

void ring_refused(int error)
{
    if (error == EPERM || error == ENOSYS || error == EACCES)
        gap_note(&refused_gap);
}

static void note_setup(int fd, const struct io_uring_params *params)
{
    bool registered = params->flags & URING_SETUP_REGISTERED_FD_ONLY;
    struct ring *ring = ring_create(registered ? -1 : fd, params);

    if (!registered)
        descriptor_forget(fd);
    if (!ring)
        return;
    if (registered)
        ring->registration = ring_registration(fd);
    if (params->flags & URING_SETUP_NO_MMAP) {
        ring->view.sqes = uring_user_address(&params->sq_off);
        ring_view_submissions(ring, uring_user_address(&params->cq_off));
        ring_view_completions(ring, uring_user_address(&params->cq_off));
        ring_reveal(ring);
    }
    queue_unlock(&ring->queue);
}

static long setup(const struct system_call *call)
{
    long fd = system_call_make(call);

    if (!agent_active())
        return fd;
    if (fd < 0) {
        ring_refused((int)-fd);
        return fd;
    }
    if (claim_covers_code(call->caller)) {
        descriptor_forget((int)fd);
        unseen_claim((int)fd);
        return fd;
    }
    redirect_around(call->caller);
    note_setup((int)fd, (const struct io_uring_params *)call->arguments[1]);
    return fd;
}

static struct ring *ring_named(int fd, bool registered)
{
    return ring_by_descriptor(fd, registered) ?: registered ? NULL : ring_by_duplicate(fd);
}

/* Returns whether the ring could be read. */
static bool observe_entering(struct ring *ring, uint32_t to_submit, uint64_t now_ns)
{
    if (!ring || !queue_lock(&ring->queue))
        return false;

    bool visible = ring->visible;

    ring->entered = true;
    if (visible && (ring->params.flags & URING_SETUP_SQ_REWIND)) {
        if (!ring->through_library)
            ring_observe_rewound(ring, to_submit, now_ns);
    } else if (visible) {
        uint32_t head = rprof_acquire(ring->view.sq_head), tail = rprof_acquire(ring->view.sq_tail);
        bool takes_all = (ring->params.flags & IORING_SETUP_SQPOLL) || to_submit >= tail - head;

        ring_observe(ring, takes_all ? tail : head + to_submit, now_ns);
    }
    queue_unlock(&ring->queue);
    return visible;
}

/* The signal mask is the fifth argument, or the first field of what that points to. */
static long make_shielded(const struct system_call *call)
{
    struct system_call shielded = *call;
    const void *argument = (const void *)call->arguments[4];
    struct uring_wait_argument extended;
    struct shield shield;

    if (!(call->arguments[3] & URING_ENTER_EXTENDED)) {
        shielded.arguments[4] = (long)shield_raise(&shield, argument);
    } else if (call->arguments[5] == sizeof(extended) &&
               peek_readable(argument, sizeof(extended))) {
        extended = *(const struct uring_wait_argument *)argument;
        extended.mask = shield_raise(&shield, extended.mask);
        shielded.arguments[4] = (long)&extended;
    } else {
        shield_raise(&shield, NULL);
    }

    long result = system_call_make(&shielded);

    shield_lower(&shield);
    return result;
}

static long enter(const struct system_call *call)
{
    unsigned flags = call->arguments[3];
    struct ring *ring = ring_named((int)call->arguments[0], flags & URING_ENTER_REGISTERED_RING);
    uint64_t now_ns = clock_now();
    bool observed = observe_entering(ring, call->arguments[1], now_ns);
    const struct queue *queue = ring ? &ring->queue : NULL;
    struct queue_wait wait;

    wait_begin(&wait, RPROF_VIA_IO_URING, queue, call->caller, now_ns);

    bool may_sleep = (flags & URING_ENTER_SQ_WAIT) ||
                     ((flags & IORING_ENTER_GETEVENTS) && ring_may_sleep(ring, call->arguments[2]));
    long result = may_sleep ? make_shielded(call) : system_call_make(call);

    now_ns = wait_end(&wait);
    if (!now_ns)
        return result;
    if (observed && ring_has_news(ring))
        ring_look(ring, now_ns);
    if (!observed && result > 0 && !wait.nested)
        tally_unobserved(RPROF_VIA_IO_URING, result);
    wait_sample(&wait, queue);
    return result;
}

static void note_files(struct ring *ring, unsigned opcode, const void *argument, unsigned count,
                       long result)
{
    const struct uring_resource *resource = argument;

    switch (opcode) {
    case IORING_REGISTER_FILES:
        return ring_files_register(ring, argument, count);
    case URING_REGISTER_FILES2:
        return ring_files_register(ring, (const int *)resource->more_data, resource->number);
    case IORING_REGISTER_FILES_UPDATE:
    case URING_REGISTER_FILES_UPDATE2:
        return ring_files_update(ring, resource->number, (const int *)resource->data, result);
    case IORING_UNREGISTER_FILES:
        return ring_files_register(ring, NULL, 0);
    default:
        return;
    }
}

/* Each entry of the argument is an index, a reserved word and a descriptor. */
static void note_registered_rings(const uint32_t *entries, long count, bool added)
{
    for (const uint32_t *entry = entries; entry < entries + 4 * count; entry += 4) {
        struct ring *ring = ring_by_descriptor((int)entry[0], true);

        if (ring)
            rprof_store(&ring->registration, 0);
        ring = added ? ring_named((int)((const struct uring_resource *)entry)->data, false) : NULL;
        if (ring)
            rprof_store(&ring->registration, ring_registration(entry[0]));
    }
}

/* The program maps the new queues next. The indices carry over. */
static void note_resize(struct ring *ring, const struct io_uring_params *params)
{
    ring_conceal(ring);
    ring->params.sq_entries = params->sq_entries;
    ring->params.cq_entries = params->cq_entries;
    ring->params.sq_off = params->sq_off;
    ring->params.cq_off = params->cq_off;
}

static long register_with(const struct system_call *call)
{
    unsigned opcode = call->arguments[1] & URING_REGISTER_OPCODE_MASK;
    struct ring *ring = ring_named((int)call->arguments[0], opcode != (unsigned)call->arguments[1]);
    const void *argument = (const void *)call->arguments[2];

    if (ring && opcode == URING_REGISTER_RESIZE)
        ring_look(ring, clock_now());

    long result = system_call_make(call);

    if (result < 0 || !agent_active())
        return result;
    if (opcode == URING_REGISTER_RING_FDS || opcode == URING_UNREGISTER_RING_FDS) {
        note_registered_rings(argument, result, opcode == URING_REGISTER_RING_FDS);
    } else if (ring && queue_lock(&ring->queue)) {
        if (opcode == URING_REGISTER_RESIZE)
            note_resize(ring, argument);
        else
            note_files(ring, opcode, argument, call->arguments[3], result);
        queue_unlock(&ring->queue);
    }
    return result;
}

long uring_syscall(const struct system_call *call)
{
    if (!agent_active() || (call->number != SYSCALL_URING_SETUP && claim_covers_code(call->caller)))
        return system_call_make(call);
    if (call->number == SYSCALL_URING_ENTER)
        return enter(call);
    return call->number == SYSCALL_URING_SETUP ? setup(call) : register_with(call);
}
