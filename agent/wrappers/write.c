/* write, in all its spellings. */
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "calls/lane.h"
#include "platform/next.h"

static __attribute__((noinline)) ssize_t write_generally(int fd, const void *buffer, size_t size,
                                                         __typeof__(&write) next, uintptr_t caller)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, caller);
    return lane_prepare(&call, next(fd, buffer, size), size, AT_POSITION);
}

EXPORT HOT ssize_t write(int fd, const void *buffer, size_t size)
{
    __auto_type next = NEXT(write);
    struct lane_call call;
    struct lane *lane = lane_begin(&call, RPROF_OP_WRITE, fd, size, AT_POSITION);

    if (unlikely(!lane))
        return write_generally(fd, buffer, size, next, CALLER);
    return lane_finish(lane, &call, RPROF_OP_WRITE, false, next(fd, buffer, size));
}

static __attribute__((noinline)) ssize_t pwrite_generally(int fd, const void *buffer, size_t size,
                                                          off_t offset, __typeof__(&pwrite) next,
                                                          uintptr_t caller)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, caller);
    return lane_prepare(&call, next(fd, buffer, size, offset), size, offset);
}

ALWAYS_INLINE ssize_t pwrite_through(__typeof__(&pwrite) next, int fd, const void *buffer,
                                     size_t size, off_t offset)
{
    struct lane_call call;
    struct lane *lane = lane_begin(&call, RPROF_OP_WRITE, fd, size, offset);

    if (unlikely(!lane))
        return pwrite_generally(fd, buffer, size, offset, next, CALLER);
    return lane_finish(lane, &call, RPROF_OP_WRITE, true, next(fd, buffer, size, offset));
}

EXPORT HOT ssize_t pwrite(int fd, const void *buffer, size_t size, off_t offset)
{
    return pwrite_through(NEXT(pwrite), fd, buffer, size, offset);
}

EXPORT HOT ssize_t pwrite64(int fd, const void *buffer, size_t size, off_t offset)
{
    return pwrite_through(NEXT(pwrite64), fd, buffer, size, offset);
}

EXPORT ssize_t writev(int fd, const struct iovec *parts, int count)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(writev)(fd, parts, count), AS_MOVED, AT_POSITION);
}

EXPORT ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(pwritev)(fd, parts, count, offset), AS_MOVED, offset);
}

EXPORT ssize_t pwritev64(int fd, const struct iovec *parts, int count, off_t offset)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(pwritev64)(fd, parts, count, offset), AS_MOVED, offset);
}

EXPORT ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(pwritev2)(fd, parts, count, offset, flags), AS_MOVED,
                           offset);
}

EXPORT ssize_t pwritev64v2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(pwritev64v2)(fd, parts, count, offset, flags), AS_MOVED,
                           offset);
}

EXPORT int eventfd_write(int fd, eventfd_t value)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_POSIX, fd, CALLER);

    int result = NEXT(eventfd_write)(fd, value);

    transfer_finish(&call, result ? -1 : (ssize_t)sizeof(value), AS_MOVED, AT_POSITION);
    return result;
}
