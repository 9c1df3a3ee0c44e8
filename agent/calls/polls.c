#include "calls/polls.h"

#include <string.h>

#include "calls/awaits.h"
#include "calls/epoll_sets.h"
#include "calls/peers.h"
#include "calls/readable.h"
#include "python/python.h"

enum {
    NO_DESCRIPTOR = -1,
    SEVERAL_DESCRIPTORS = -2,
    LONGEST_LIST = 64, /* a longer one is not searched before the call */
    WORD_BITS = 8 * sizeof(unsigned long),
};

enum patience patience_of(const void *timeout)
{
    static const struct timespec zero;

    if (!timeout)
        return PATIENCE_ENDLESS;
    if (!agent_active() || !argument_is_readable(timeout, sizeof(zero)))
        return PATIENCE_NONE;
    return memcmp(timeout, &zero, sizeof(zero)) == 0 ? PATIENCE_NONE : PATIENCE_LIMITED;
}

static bool is_measured(struct io_call *call, enum patience patience)
{
    call->generation = 0;
    return patience != PATIENCE_NONE && agent_active();
}

/* Whether a call that is ending was measured, in this process. */
static bool was_measured(const struct io_call *call)
{
    return call->generation == descriptor_generation && agent_active();
}

static enum rprof_time_cause cause_of(const struct descriptor *entry)
{
    enum rprof_time_cause cause = rprof_cause_of_call(entry ? entry->kind : RPROF_KIND_OTHER);

    /* A poll does not wait for storage, only for a device to have news. */
    return cause == RPROF_TIME_IO ? RPROF_TIME_EVENT : cause;
}

static void begin(struct io_call *call, int fd, enum patience patience, uintptr_t caller)
{
    const struct descriptor *entry = fd >= 0 ? descriptor_find(fd) : NULL;
    bool sleeps = fd == NO_DESCRIPTOR && patience == PATIENCE_LIMITED;

    wait_begin(call, sleeps ? RPROF_TIME_SLEEP : cause_of(entry), entry ? entry->file : 0, caller);
    if (!python_absent && call->generation)
        awaits_show(call);
}

static void ended_by(struct io_call *call, int fd)
{
    const struct descriptor *entry = fd >= 0 ? descriptor_find(fd) : NULL;

    wait_was_for(call, cause_of(entry), entry ? entry->file : 0);
}

static rprof_ref loop_timer(void)
{
    return wait_object((struct object){RPROF_OBJECT_NAMED, "event loop's timer"});
}

/* What wakes an asyncio loop may be a heartbeat. The coroutine that it waits for knows better. */
static void ask_coroutines(struct io_call *call)
{
    struct loop_wait wait = awaits_explain(call);

    if (!wait.stack)
        return;
    call->stack = wait.stack;
    if (wait.is_asleep)
        wait_was_for(call, RPROF_TIME_SLEEP, loop_timer());
    else if (wait.file)
        wait_was_for(call, RPROF_TIME_PEER, wait.file);
    else if (call->interface == RPROF_TIME_SLEEP)
        wait_was_for(call, RPROF_TIME_EVENT, 0);
}

void descriptor_wait_end(struct io_call *call)
{
    if (!python_absent && was_measured(call))
        ask_coroutines(call);
    call->time_ns = 0;
    wait_end(call);

    /* For any other cause it may name an object, which is no file. */
    struct rprof_peer *peer =
        call->time_ns && call->interface == RPROF_TIME_PEER ? peer_of_file(call->file) : NULL;

    if (peer)
        rprof_add_shared(&peer->wait_ns, call->time_ns);
}

static int finish(struct io_call *call, int result)
{
    if (!result && was_measured(call))
        call->waker = (uint32_t)this_thread.tid;
    descriptor_wait_end(call);
    return result;
}

/* Takes one more descriptor into account. */
static int sole(int so_far, int fd)
{
    return so_far == NO_DESCRIPTOR || so_far == fd ? fd : SEVERAL_DESCRIPTORS;
}

static int sole_in_list(const struct pollfd *fds, nfds_t count, bool must_be_ready)
{
    int found = NO_DESCRIPTOR;

    for (nfds_t i = 0; i < count && found != SEVERAL_DESCRIPTORS; i++) {
        if (fds[i].fd >= 0 && (!must_be_ready || fds[i].revents))
            found = sole(found, fds[i].fd);
    }
    return found;
}

void poll_begin(struct io_call *call, const struct pollfd *fds, nfds_t count,
                enum patience patience, uintptr_t caller)
{
    if (!is_measured(call, patience))
        return;

    bool searchable = count <= LONGEST_LIST && argument_is_readable(fds, count * sizeof(*fds));

    begin(call, searchable ? sole_in_list(fds, count, false) : SEVERAL_DESCRIPTORS, patience,
          caller);
}

int poll_end(struct io_call *call, const struct pollfd *fds, nfds_t count, int result)
{
    if (result > 0 && count > 1 && was_measured(call))
        ended_by(call, sole_in_list(fds, count, true));
    return finish(call, result);
}

/* The kernel may read less of a set than the count says, so this checks even after the call. */
static int sole_in_sets(const struct selection *selection)
{
    size_t count = (unsigned)selection->count, words = (count + WORD_BITS - 1) / WORD_BITS;
    int found = count <= FD_SETSIZE ? NO_DESCRIPTOR : SEVERAL_DESCRIPTORS;

    for (size_t i = 0; i < countof(selection->sets) && found != SEVERAL_DESCRIPTORS; i++) {
        const unsigned long *set = (const unsigned long *)selection->sets[i];

        if (set && !argument_is_readable(set, words * sizeof(*set)))
            return SEVERAL_DESCRIPTORS;
        for (size_t word = 0; set && word < words; word++) {
            for (unsigned long bits = set[word]; bits; bits &= bits - 1) {
                size_t fd = word * WORD_BITS + (size_t)__builtin_ctzl(bits);

                if (fd < count)
                    found = sole(found, (int)fd);
            }
        }
    }
    return found;
}

void select_begin(struct io_call *call, const struct selection *selection, enum patience patience,
                  uintptr_t caller)
{
    if (is_measured(call, patience))
        begin(call, sole_in_sets(selection), patience, caller);
}

int select_end(struct io_call *call, const struct selection *selection, int result)
{
    if (result > 0 && was_measured(call) && !call->file)
        ended_by(call, sole_in_sets(selection));
    return finish(call, result);
}

/* An event loop that watches only the socket pair that wakes it is waiting for no peer. */
static bool only_wakes_loop(const struct descriptor *sole_member)
{
    const struct rprof_peer *peer = sole_member ? peer_of_file(sole_member->file) : NULL;

    return peer && peer->kind == RPROF_PEER_PAIR;
}

static int sole_in_epoll_set(int set_fd)
{
    if (epoll_set_is_empty(set_fd))
        return NO_DESCRIPTOR;

    const struct descriptor *member = epoll_set_sole_member(set_fd);

    return !member || only_wakes_loop(member) ? SEVERAL_DESCRIPTORS : member->fd;
}

void epoll_begin(struct io_call *call, int set_fd, enum patience patience, uintptr_t caller)
{
    if (is_measured(call, patience))
        begin(call, sole_in_epoll_set(set_fd), patience, caller);
}

int epoll_end(struct io_call *call, int set_fd, const struct epoll_event *events, int result)
{
    if (result > 0 && was_measured(call)) {
        epoll_set_delivered(set_fd, result);
        ended_by(call,
                 result == 1 ? epoll_set_member(set_fd, events->data.u64) : SEVERAL_DESCRIPTORS);
    } else if (!result && was_measured(call) && only_wakes_loop(epoll_set_sole_member(set_fd))) {
        wait_was_for(call, RPROF_TIME_SLEEP, loop_timer());
    }
    return finish(call, result);
}
