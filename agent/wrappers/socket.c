/* Sending and receiving on sockets. */
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "calls/peers.h"
#include "calls/readable.h"
#include "calls/transfer.h"
#include "platform/next.h"
#include "wrappers/operations.h"

enum {
    ANY_ADDRESS = sizeof(struct sockaddr_storage),
};

ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t capacity, int flags);
ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t capacity, int flags,
                       __SOCKADDR_ARG peer, socklen_t *peer_size);

static void note_received_descriptors(struct msghdr *message)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(message); item; item = CMSG_NXTHDR(message, item)) {
        if (item->cmsg_level != SOL_SOCKET || item->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= item->cmsg_len; at += sizeof(int)) {
            int fd;

            memcpy(&fd, CMSG_DATA(item) + at, sizeof(fd));
            descriptor_made(fd);
        }
    }
}

/* Whether the call's arguments, rather than its socket, say who the peer is. */
static bool names_its_peer(const struct io_call *call)
{
    return call->generation == descriptor_generation && call->descriptor &&
           call->descriptor->kind == RPROF_KIND_SOCKET &&
           call->descriptor->socket & SOCKET_UNCONNECTED && agent_active();
}

/* After a success. A sender's address is as long as the kernel says, even if it was cut short. */
static void note_peer(struct io_call *call, const void *address, socklen_t length, socklen_t room)
{
    if (address && length && length <= room && names_its_peer(call))
        call->file =
            peer_of_datagram(call->descriptor, address, length, call->op == RPROF_OP_WRITE);
}

/* Before a receive: the room that it has for the sender's address; 0 if that is of no interest. */
static socklen_t room_for_sender(const struct io_call *call, const socklen_t *size)
{
    return size && names_its_peer(call) && argument_is_readable(size, sizeof(*size)) ? *size : 0;
}

static socklen_t room_in_message(const struct io_call *call, const struct msghdr *message)
{
    return message ? room_for_sender(call, &message->msg_namelen) : 0;
}

static ssize_t receive_from_finish(struct io_call *call, ssize_t result, const void *address,
                                   const socklen_t *size, socklen_t room)
{
    if (result >= 0 && room)
        note_peer(call, address, *size, room);
    return transfer_finish(call, result, AS_MOVED, AT_POSITION);
}

/* One call has one file, so a batch counts for a peer only if all of it does. */
static void note_peers(struct io_call *call, const struct mmsghdr *messages, int count,
                       socklen_t room)
{
    rprof_ref first = 0;

    for (int i = 0; i < count && names_its_peer(call); i++) {
        note_peer(call, messages[i].msg_hdr.msg_name, messages[i].msg_hdr.msg_namelen, room);
        if (i && call->file != first) {
            call->file = peer_at("", 0, SOCKET_CLIENT);
            return;
        }
        first = call->file;
    }
}

ssize_t receive_finish(struct io_call *call, ssize_t result, struct msghdr *message)
{
    transfer_finish(call, result, AS_MOVED, AT_POSITION);
    if (result >= 0)
        note_received_descriptors(message);
    return result;
}

int messages_finish(struct io_call *call, int result, struct mmsghdr *messages, bool received)
{
    ssize_t bytes = result < 0 ? -1 : 0;

    for (int i = 0; i < result; i++) {
        bytes += messages[i].msg_len;
        if (received)
            note_received_descriptors(&messages[i].msg_hdr);
    }
    transfer_finish(call, bytes, AS_MOVED, AT_POSITION);
    return result;
}

EXPORT ssize_t send(int fd, const void *buffer, size_t size, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(send)(fd, buffer, size, flags), AS_MOVED, AT_POSITION);
}

EXPORT ssize_t sendto(int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
                      socklen_t peer_size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);

    ssize_t result = NEXT(sendto)(fd, buffer, size, flags, peer, peer_size);

    if (result >= 0)
        note_peer(&call, peer.__sockaddr__, peer_size, ANY_ADDRESS);
    return transfer_finish(&call, result, AS_MOVED, AT_POSITION);
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);

    ssize_t result = NEXT(sendmsg)(fd, message, flags);

    if (result >= 0)
        note_peer(&call, message->msg_name, message->msg_namelen, ANY_ADDRESS);
    return transfer_finish(&call, result, AS_MOVED, AT_POSITION);
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);

    int result = NEXT(sendmmsg)(fd, messages, count, flags);

    note_peers(&call, messages, result, ANY_ADDRESS);
    return messages_finish(&call, result, messages, false);
}

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(recv)(fd, buffer, size, flags), AS_MOVED, AT_POSITION);
}

EXPORT ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t capacity, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(__recv_chk)(fd, buffer, size, capacity, flags), AS_MOVED,
                           AT_POSITION);
}

EXPORT ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG peer,
                        socklen_t *peer_size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);

    socklen_t room = room_for_sender(&call, peer_size);
    ssize_t result = NEXT(recvfrom)(fd, buffer, size, flags, peer, peer_size);

    return receive_from_finish(&call, result, peer.__sockaddr__, peer_size, room);
}

EXPORT ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t capacity, int flags,
                              __SOCKADDR_ARG peer, socklen_t *peer_size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);

    socklen_t room = room_for_sender(&call, peer_size);
    ssize_t result = NEXT(__recvfrom_chk)(fd, buffer, size, capacity, flags, peer, peer_size);

    return receive_from_finish(&call, result, peer.__sockaddr__, peer_size, room);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);

    socklen_t room = room_in_message(&call, message);
    ssize_t result = NEXT(recvmsg)(fd, message, flags);

    if (result >= 0)
        note_peer(&call, message->msg_name, message->msg_namelen, room);
    return receive_finish(&call, result, message);
}

EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags,
                    struct timespec *timeout)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);

    socklen_t room = names_its_peer(&call) && count ? ANY_ADDRESS : 0;

    for (unsigned i = 0; room && i < count && i < UIO_MAXIOV; i++) {
        socklen_t own = room_in_message(&call, (const struct msghdr *)(messages + i));

        room = own < room ? own : room;
    }

    int result = NEXT(recvmmsg)(fd, messages, count, flags, timeout);

    note_peers(&call, messages, result, room);
    return messages_finish(&call, result, messages, true);
}
