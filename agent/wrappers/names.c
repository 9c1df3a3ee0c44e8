/* Calls that take a name and nothing from the file. A rename counts for the old name. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "platform/next.h"
#include "wrappers/operations.h"

EXPORT int rename(const char *path, const char *new_path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_RENAME, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(rename)(path, new_path));
}

EXPORT int renameat(int directory_fd, const char *path, int new_directory_fd, const char *new_path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_RENAME, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return (int)io_call_finish(&call,
                               NEXT(renameat)(directory_fd, path, new_directory_fd, new_path));
}

EXPORT int renameat2(int directory_fd, const char *path, int new_directory_fd, const char *new_path,
                     unsigned flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_RENAME, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return (int)io_call_finish(
        &call, NEXT(renameat2)(directory_fd, path, new_directory_fd, new_path, flags));
}

EXPORT int unlink(const char *path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_UNLINK, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(unlink)(path));
}

EXPORT int rmdir(const char *path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_UNLINK, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(rmdir)(path));
}

EXPORT int remove(const char *path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_UNLINK, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(remove)(path));
}

EXPORT int unlinkat(int directory_fd, const char *path, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_UNLINK, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return (int)io_call_finish(&call, NEXT(unlinkat)(directory_fd, path, flags));
}

EXPORT int access(const char *path, int mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(access)(path, mode));
}

EXPORT int eaccess(const char *path, int mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(eaccess)(path, mode));
}

EXPORT int euidaccess(const char *path, int mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(euidaccess)(path, mode));
}

EXPORT int faccessat(int directory_fd, const char *path, int mode, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return (int)io_call_finish(&call, NEXT(faccessat)(directory_fd, path, mode, flags));
}
