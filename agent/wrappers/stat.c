/*
 * stat, in all its spellings. Before glibc 2.33 programs call the __xstat family, and libc has no
 * plain stat; since then it is the other way round. A program that looks a name up finds it here
 * all the same, so where libc has no such function the system call is made directly.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "calls/facts.h"
#include "calls/readable.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "publish/files.h"
#include "wrappers/operations.h"

int __xstat(int version, const char *path, struct stat *status);
int __lxstat(int version, const char *path, struct stat *status);
int __fxstat(int version, int fd, struct stat *status);
int __fxstatat(int version, int directory_fd, const char *path, struct stat *status, int flags);
int __xstat64(int version, const char *path, struct stat64 *status);
int __lxstat64(int version, const char *path, struct stat64 *status);
int __fxstat64(int version, int fd, struct stat64 *status);
int __fxstatat64(int version, int directory_fd, const char *path, struct stat64 *status, int flags);

void stat_begin(struct io_call *call, int directory_fd, const char *path, int flags,
                uintptr_t caller)
{
    if (flags & AT_EMPTY_PATH && directory_fd != AT_FDCWD && agent_active() &&
        (!path_is_readable(path, false) || !path[0]))
        io_call_begin_on(call, RPROF_OP_STAT, RPROF_VIA_POSIX, directory_fd, caller);
    else
        io_call_begin_at(call, RPROF_OP_STAT, RPROF_VIA_POSIX, directory_fd, path, caller);
}

/* The program's answer serves the agent too. */
static void learn(struct io_call *call, struct facts facts)
{
    const struct rprof_file *record = call->file ? segment_at(call->file) : NULL;

    if (call->descriptor) {
        const struct descriptor *entry = descriptor_confirm(call->descriptor, &facts);

        call->file = entry ? entry->file : 0;
    } else if (record && record->kind == RPROF_KIND_UNKNOWN && facts.kind != RPROF_KIND_UNKNOWN &&
               !(record->flags & RPROF_FILE_FOLDED)) {
        enum rprof_kind kind = facts_kind(&facts, segment_at(record->path));

        file_describe(call->file, kind, facts.device,
                      kind == RPROF_KIND_FILE ? facts.size : SIZE_UNKNOWN);
    }
}

int stat_finish(struct io_call *call, int result, const struct stat *status)
{
    if (io_call_end(call)) {
        if (result == 0)
            learn(call, facts_from_stat(status));
        io_count_call(call, result ? errno : 0);
    }
    return result;
}

int statx_finish(struct io_call *call, int result, const struct statx *status)
{
    const unsigned needed = STATX_TYPE | STATX_INO;

    if (io_call_end(call)) {
        if (result == 0 && (status->stx_mask & needed) == needed)
            learn(call, facts_from_statx(status));
        io_count_call(call, result ? errno : 0);
    }
    return result;
}

static COLD int stat_directly(int directory_fd, const char *path, void *status, int flags)
{
    return (int)libc_result(kernel(SYS_newfstatat, directory_fd, path, status, flags));
}

static COLD int fstat_directly(int fd, void *status)
{
    return (int)libc_result(kernel(SYS_fstat, fd, status));
}

EXPORT int stat(const char *path, struct stat *status)
{
    __auto_type next = NEXT(stat);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call, next ? next(path, status) : stat_directly(AT_FDCWD, path, status, 0),
                       status);
}

EXPORT int lstat(const char *path, struct stat *status)
{
    __auto_type next = NEXT(lstat);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call,
                       next ? next(path, status)
                            : stat_directly(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW),
                       status);
}

EXPORT int fstat(int fd, struct stat *status)
{
    __auto_type next = NEXT(fstat);
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, fd, CALLER);
    return stat_finish(&call, next ? next(fd, status) : fstat_directly(fd, status), status);
}

EXPORT int fstatat(int directory_fd, const char *path, struct stat *status, int flags)
{
    __auto_type next = NEXT(fstatat);
    struct io_call call;

    stat_begin(&call, directory_fd, path, flags, CALLER);
    return stat_finish(&call,
                       next ? next(directory_fd, path, status, flags)
                            : stat_directly(directory_fd, path, status, flags),
                       status);
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
    __auto_type next = NEXT(stat64);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call, next ? next(path, status) : stat_directly(AT_FDCWD, path, status, 0),
                       (void *)status);
}

EXPORT int lstat64(const char *path, struct stat64 *status)
{
    __auto_type next = NEXT(lstat64);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call,
                       next ? next(path, status)
                            : stat_directly(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW),
                       (void *)status);
}

EXPORT int fstat64(int fd, struct stat64 *status)
{
    __auto_type next = NEXT(fstat64);
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, fd, CALLER);
    return stat_finish(&call, next ? next(fd, status) : fstat_directly(fd, status), (void *)status);
}

EXPORT int fstatat64(int directory_fd, const char *path, struct stat64 *status, int flags)
{
    __auto_type next = NEXT(fstatat64);
    struct io_call call;

    stat_begin(&call, directory_fd, path, flags, CALLER);
    return stat_finish(&call,
                       next ? next(directory_fd, path, status, flags)
                            : stat_directly(directory_fd, path, status, flags),
                       (void *)status);
}

EXPORT int statx(int directory_fd, const char *path, int flags, unsigned mask, struct statx *status)
{
    struct io_call call;

    stat_begin(&call, directory_fd, path, flags, CALLER);
    return statx_finish(&call, NEXT(statx)(directory_fd, path, flags, mask, status), status);
}

EXPORT int __xstat(int version, const char *path, struct stat *status)
{
    __auto_type next = NEXT(__xstat);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(
        &call, next ? next(version, path, status) : stat_directly(AT_FDCWD, path, status, 0),
        status);
}

EXPORT int __lxstat(int version, const char *path, struct stat *status)
{
    __auto_type next = NEXT(__lxstat);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call,
                       next ? next(version, path, status)
                            : stat_directly(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW),
                       status);
}

EXPORT int __fxstat(int version, int fd, struct stat *status)
{
    __auto_type next = NEXT(__fxstat);
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, fd, CALLER);
    return stat_finish(&call, next ? next(version, fd, status) : fstat_directly(fd, status),
                       status);
}

EXPORT int __fxstatat(int version, int directory_fd, const char *path, struct stat *status,
                      int flags)
{
    __auto_type next = NEXT(__fxstatat);
    struct io_call call;

    stat_begin(&call, directory_fd, path, flags, CALLER);
    return stat_finish(&call,
                       next ? next(version, directory_fd, path, status, flags)
                            : stat_directly(directory_fd, path, status, flags),
                       status);
}

EXPORT int __xstat64(int version, const char *path, struct stat64 *status)
{
    __auto_type next = NEXT(__xstat64);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(
        &call, next ? next(version, path, status) : stat_directly(AT_FDCWD, path, status, 0),
        (void *)status);
}

EXPORT int __lxstat64(int version, const char *path, struct stat64 *status)
{
    __auto_type next = NEXT(__lxstat64);
    struct io_call call;

    stat_begin(&call, AT_FDCWD, path, 0, CALLER);
    return stat_finish(&call,
                       next ? next(version, path, status)
                            : stat_directly(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW),
                       (void *)status);
}

EXPORT int __fxstat64(int version, int fd, struct stat64 *status)
{
    __auto_type next = NEXT(__fxstat64);
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_STAT, RPROF_VIA_POSIX, fd, CALLER);
    return stat_finish(&call, next ? next(version, fd, status) : fstat_directly(fd, status),
                       (void *)status);
}

EXPORT int __fxstatat64(int version, int directory_fd, const char *path, struct stat64 *status,
                        int flags)
{
    __auto_type next = NEXT(__fxstatat64);
    struct io_call call;

    stat_begin(&call, directory_fd, path, flags, CALLER);
    return stat_finish(&call,
                       next ? next(version, directory_fd, path, status, flags)
                            : stat_directly(directory_fd, path, status, flags),
                       (void *)status);
}
