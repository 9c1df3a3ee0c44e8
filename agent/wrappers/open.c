/* open, in all its spellings. */
#include <fcntl.h>
#include <stdarg.h>

#include "calls/timing.h"
#include "platform/next.h"
#include "wrappers/operations.h"

int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int directory_fd, const char *path, int flags);
int __openat64_2(int directory_fd, const char *path, int flags);

int open_finish(struct io_call *call, int fd, int flags, int directory_fd, const char *path)
{
    if (!timing_stop(call))
        return fd;

    struct opening opening = {fd,           flags, call->file,
                              directory_fd, path,  call->start_ns + call->time_ns};
    const struct descriptor *entry = fd < 0 ? NULL : descriptor_opened_by(&opening);

    if (entry) {
        call->file = entry->file;
        call->kind = entry->kind;
    }
    io_count_call(call, fd < 0 ? errno : 0);
    timing_report_wait(call);
    return fd;
}

static bool takes_mode(int flags)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

ALWAYS_INLINE int open_through(int (*next)(const char *, int, ...), const char *path, int flags,
                               va_list rest)
{
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return open_finish(&call, next(path, flags, mode), flags, AT_FDCWD, path);
}

ALWAYS_INLINE int openat_through(int (*next)(int, const char *, int, ...), int directory_fd,
                                 const char *path, int flags, va_list rest)
{
    mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return open_finish(&call, next(directory_fd, path, flags, mode), flags, directory_fd, path);
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int fd = open_through(NEXT(open), path, flags, rest);

    va_end(rest);
    return fd;
}

EXPORT int open64(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int fd = open_through(NEXT(open64), path, flags, rest);

    va_end(rest);
    return fd;
}

EXPORT int openat(int directory_fd, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int fd = openat_through(NEXT(openat), directory_fd, path, flags, rest);

    va_end(rest);
    return fd;
}

EXPORT int openat64(int directory_fd, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    int fd = openat_through(NEXT(openat64), directory_fd, path, flags, rest);

    va_end(rest);
    return fd;
}

EXPORT int __open_2(const char *path, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return open_finish(&call, NEXT(__open_2)(path, flags), flags, AT_FDCWD, path);
}

EXPORT int __openat_2(int directory_fd, const char *path, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return open_finish(&call, NEXT(__openat_2)(directory_fd, path, flags), flags, directory_fd,
                       path);
}

EXPORT int creat(const char *path, mode_t mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return open_finish(&call, NEXT(creat)(path, mode), O_WRONLY, AT_FDCWD, path);
}

EXPORT int __open64_2(const char *path, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return open_finish(&call, NEXT(__open64_2)(path, flags), flags, AT_FDCWD, path);
}

EXPORT int __openat64_2(int directory_fd, const char *path, int flags)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, directory_fd, path, CALLER);
    return open_finish(&call, NEXT(__openat64_2)(directory_fd, path, flags), flags, directory_fd,
                       path);
}

EXPORT int creat64(const char *path, mode_t mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return open_finish(&call, NEXT(creat64)(path, mode), O_WRONLY, AT_FDCWD, path);
}
