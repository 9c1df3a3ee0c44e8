/* Sending and receiving on sockets. */
#include <string.h>
#include <sys/socket.h>

#include "calls/transfer.h"
#include "platform/next.h"
#include "wrappers/operations.h"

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
    return transfer_finish(&call, NEXT(sendto)(fd, buffer, size, flags, peer, peer_size), AS_MOVED,
                           AT_POSITION);
}

EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(sendmsg)(fd, message, flags), AS_MOVED, AT_POSITION);
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return messages_finish(&call, NEXT(sendmmsg)(fd, messages, count, flags), messages, false);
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
    return transfer_finish(&call, NEXT(recvfrom)(fd, buffer, size, flags, peer, peer_size),
                           AS_MOVED, AT_POSITION);
}

EXPORT ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t capacity, int flags,
                              __SOCKADDR_ARG peer, socklen_t *peer_size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call,
                           NEXT(__recvfrom_chk)(fd, buffer, size, capacity, flags, peer, peer_size),
                           AS_MOVED, AT_POSITION);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return receive_finish(&call, NEXT(recvmsg)(fd, message, flags), message);
}

EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags,
                    struct timespec *timeout)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return messages_finish(&call, NEXT(recvmmsg)(fd, messages, count, flags, timeout), messages,
                           true);
}
