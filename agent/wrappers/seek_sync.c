/* Moving a descriptor's position, and waiting for storage. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/next.h"
#include "sampling/mappings.h"
#include "wrappers/operations.h"

int64_t seek_finish(struct io_call *call, int64_t result)
{
    if (io_call_end(call)) {
        if (result >= 0 && call->descriptor && kind_is_storage(call->kind))
            rprof_store(&call->descriptor->cursor->position, (uint64_t)result);
        io_count_call(call, result == -1 ? errno : 0);
    }
    return result;
}

EXPORT off_t lseek(int fd, off_t offset, int whence)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SEEK, RPROF_VIA_POSIX, fd, CALLER);
    return seek_finish(&call, NEXT(lseek)(fd, offset, whence));
}

EXPORT off_t lseek64(int fd, off_t offset, int whence)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SEEK, RPROF_VIA_POSIX, fd, CALLER);
    return seek_finish(&call, NEXT(lseek64)(fd, offset, whence));
}

EXPORT int fsync(int fd)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, fd, CALLER);
    return (int)io_call_finish(&call, NEXT(fsync)(fd));
}

EXPORT int fdatasync(int fd)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, fd, CALLER);
    return (int)io_call_finish(&call, NEXT(fdatasync)(fd));
}

EXPORT int syncfs(int fd)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, fd, CALLER);
    return (int)io_call_finish(&call, NEXT(syncfs)(fd));
}

EXPORT int sync_file_range(int fd, off_t offset, off_t size, unsigned flags)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, fd, CALLER);
    return (int)io_call_finish(&call, NEXT(sync_file_range)(fd, offset, size, flags));
}

EXPORT int msync(void *address, size_t size, int flags)
{
    rprof_ref file = agent_active() ? mappings_file_at((uintptr_t)address) : 0;
    struct io_call call;

    io_call_begin(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, file, CALLER);
    return (int)io_call_finish(&call, NEXT(msync)(address, size, flags));
}

EXPORT void sync(void)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_SYNC, RPROF_VIA_POSIX, 0, CALLER);
    NEXT(sync)();
    io_call_finish(&call, 0);
}
