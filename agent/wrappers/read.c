/* read, in all its spellings. */
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "calls/lane.h"
#include "platform/next.h"

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t capacity);
ssize_t __pread_chk(int fd, void *buffer, size_t size, off_t offset, size_t capacity);
ssize_t __pread64_chk(int fd, void *buffer, size_t size, off_t offset, size_t capacity);

static __attribute__((noinline)) ssize_t read_generally(int fd, void *buffer, size_t size,
                                                        __typeof__(&read) next, uintptr_t caller)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, caller);
    return lane_prepare(&call, next(fd, buffer, size), size, AT_POSITION);
}

EXPORT HOT ssize_t read(int fd, void *buffer, size_t size)
{
    __auto_type next = NEXT(read);
    struct lane_call call;
    struct lane *lane = lane_begin(&call, RPROF_OP_READ, fd, size, AT_POSITION);

    if (unlikely(!lane))
        return read_generally(fd, buffer, size, next, CALLER);
    return lane_finish(lane, &call, RPROF_OP_READ, false, next(fd, buffer, size));
}

static __attribute__((noinline)) ssize_t pread_generally(int fd, void *buffer, size_t size,
                                                         off_t offset, __typeof__(&pread) next,
                                                         uintptr_t caller)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, caller);
    return lane_prepare(&call, next(fd, buffer, size, offset), size, offset);
}

ALWAYS_INLINE ssize_t pread_through(__typeof__(&pread) next, int fd, void *buffer, size_t size,
                                    off_t offset)
{
    struct lane_call call;
    struct lane *lane = lane_begin(&call, RPROF_OP_READ, fd, size, offset);

    if (unlikely(!lane))
        return pread_generally(fd, buffer, size, offset, next, CALLER);
    return lane_finish(lane, &call, RPROF_OP_READ, true, next(fd, buffer, size, offset));
}

EXPORT HOT ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    return pread_through(NEXT(pread), fd, buffer, size, offset);
}

EXPORT HOT ssize_t pread64(int fd, void *buffer, size_t size, off_t offset)
{
    return pread_through(NEXT(pread64), fd, buffer, size, offset);
}

EXPORT ssize_t __read_chk(int fd, void *buffer, size_t size, size_t capacity)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(__read_chk)(fd, buffer, size, capacity), size, AT_POSITION);
}

EXPORT ssize_t __pread_chk(int fd, void *buffer, size_t size, off_t offset, size_t capacity)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(__pread_chk)(fd, buffer, size, offset, capacity), size,
                           offset);
}

EXPORT ssize_t __pread64_chk(int fd, void *buffer, size_t size, off_t offset, size_t capacity)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(__pread64_chk)(fd, buffer, size, offset, capacity), size,
                           offset);
}

EXPORT ssize_t readv(int fd, const struct iovec *parts, int count)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(readv)(fd, parts, count), AS_MOVED, AT_POSITION);
}

EXPORT ssize_t preadv(int fd, const struct iovec *parts, int count, off_t offset)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(preadv)(fd, parts, count, offset), AS_MOVED, offset);
}

EXPORT ssize_t preadv64(int fd, const struct iovec *parts, int count, off_t offset)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(preadv64)(fd, parts, count, offset), AS_MOVED, offset);
}

EXPORT ssize_t preadv2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(preadv2)(fd, parts, count, offset, flags), AS_MOVED, offset);
}

EXPORT ssize_t preadv64v2(int fd, const struct iovec *parts, int count, off_t offset, int flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);
    return transfer_finish(&call, NEXT(preadv64v2)(fd, parts, count, offset, flags), AS_MOVED,
                           offset);
}

EXPORT int eventfd_read(int fd, eventfd_t *value)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_POSIX, fd, CALLER);

    int result = NEXT(eventfd_read)(fd, value);

    transfer_finish(&call, result ? -1 : (ssize_t)sizeof(*value), AS_MOVED, AT_POSITION);
    return result;
}
