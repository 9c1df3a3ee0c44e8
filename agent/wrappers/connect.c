/* Making connections, and telling an epoll set what to watch. */
#include <sys/socket.h>

#include "calls/epoll_sets.h"
#include "calls/peers.h"
#include "calls/polls.h"
#include "calls/readable.h"
#include "platform/next.h"
#include "thread/descriptor_loan.h"
#include "wrappers/operations.h"

static struct descriptor *socket_entry(int fd)
{
    struct descriptor *entry = agent_active() ? descriptor_find(fd) : NULL;

    return entry && entry->kind == RPROF_KIND_SOCKET ? entry : NULL;
}

/* The kernel names no peer until the connection stands, so the name comes from the argument. */
EXPORT int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t peer_size)
{
    const struct sockaddr *address = peer.__sockaddr__;
    struct descriptor *entry = socket_entry(fd);
    bool named = entry && peer_size >= sizeof(sa_family_t) &&
                 peer_size <= sizeof(struct sockaddr_storage) &&
                 argument_is_readable(address, peer_size) && address->sa_family != AF_UNSPEC;
    rprof_ref file = named ? peer_at(address, peer_size, SOCKET_CLIENT) : 0;
    uint64_t stamp = entry ? descriptor_stamp(entry) : 0;
    struct io_call call;

    wait_begin(&call, RPROF_TIME_PEER, file, CALLER);

    int result = NEXT(connect)(fd, peer, peer_size);

    descriptor_wait_end(&call);
    if (!entry || (result != 0 && errno != EINPROGRESS && errno != EINTR) || !agent_active())
        return result;
    if (file && entry == descriptor_known(fd) && stamp == descriptor_stamp(entry)) {
        entry->socket = SOCKET_CLIENT;
        rprof_store(&entry->file, file);
    } else {
        descriptor_forget(fd);
    }
    return result;
}

static void accept_begin(struct io_call *call, int fd, uintptr_t caller)
{
    const struct descriptor *listener = socket_entry(fd);
    const struct rprof_peer *peer = listener ? peer_of_file(listener->file) : NULL;

    /* It was first seen before it had an address. */
    if (peer && peer->kind == RPROF_PEER_UNCONNECTED) {
        descriptor_forget(fd);
        listener = socket_entry(fd);
    }
    wait_begin(call, RPROF_TIME_PEER, listener ? listener->file : 0, caller);
    descriptors_will_change();
}

static int accept_end(struct io_call *call, int fd)
{
    descriptor_wait_end(call);
    if (fd >= 0 && agent_active())
        descriptor_accepted(fd);
    return fd;
}

EXPORT int accept(int fd, __SOCKADDR_ARG peer, socklen_t *peer_size)
{
    struct io_call call;

    accept_begin(&call, fd, CALLER);
    return accept_end(&call, NEXT(accept)(fd, peer, peer_size));
}

EXPORT int accept4(int fd, __SOCKADDR_ARG peer, socklen_t *peer_size, int flags)
{
    struct io_call call;

    accept_begin(&call, fd, CALLER);
    return accept_end(&call, NEXT(accept4)(fd, peer, peer_size, flags));
}

static int epoll_made(int fd)
{
    if (descriptor_made(fd) >= 0 && agent_active())
        epoll_set_made(fd);
    return fd;
}

EXPORT int epoll_create(int size)
{
    descriptors_change_begin();
    return epoll_made(NEXT(epoll_create)(size));
}

EXPORT int epoll_create1(int flags)
{
    descriptors_change_begin();
    return epoll_made(NEXT(epoll_create1)(flags));
}

EXPORT int epoll_ctl(int set_fd, int operation, int fd, struct epoll_event *event)
{
    int result = NEXT(epoll_ctl)(set_fd, operation, fd, event);

    if (result == 0 && agent_active())
        epoll_set_changed(set_fd, operation, fd, event);
    return result;
}
