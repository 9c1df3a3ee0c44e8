/*
 * Calls that make a descriptor with no path. It is examined when it is first used; all that is
 * needed here is to drop an entry whose close went unseen.
 */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "platform/next.h"
#include "thread/descriptor_loan.h"
#include "wrappers/operations.h"

int descriptor_made(int fd)
{
    descriptors_change_end();
    if (fd >= 0 && agent_active())
        descriptor_forget(fd);
    return fd;
}

int descriptor_pair_made(int result, const int fds[2])
{
    descriptors_change_end();
    if (result == 0) {
        descriptor_made(fds[0]);
        descriptor_made(fds[1]);
    }
    return result;
}

EXPORT int pipe(int fds[2])
{
    descriptors_change_begin();
    return descriptor_pair_made(NEXT(pipe)(fds), fds);
}

EXPORT int pipe2(int fds[2], int flags)
{
    descriptors_change_begin();
    return descriptor_pair_made(NEXT(pipe2)(fds, flags), fds);
}

EXPORT int socketpair(int domain, int type, int protocol, int fds[2])
{
    descriptors_change_begin();
    return descriptor_pair_made(NEXT(socketpair)(domain, type, protocol, fds), fds);
}

EXPORT int socket(int domain, int type, int protocol)
{
    descriptors_change_begin();
    return descriptor_made(NEXT(socket)(domain, type, protocol));
}

EXPORT int eventfd(unsigned count, int flags)
{
    descriptors_change_begin();
    return descriptor_made(NEXT(eventfd)(count, flags));
}

EXPORT int memfd_create(const char *name, unsigned flags)
{
    descriptors_change_begin();
    return descriptor_made(NEXT(memfd_create)(name, flags));
}
