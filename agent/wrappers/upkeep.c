/*
 * Calls that can block on storage but have no operation of their own. They are waits with the cause
 * `io` and a file, which a reader that knows only the operations skips.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "calls/paths.h"
#include "calls/wait.h"
#include "platform/next.h"

ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t capacity);
ssize_t __readlinkat_chk(int directory_fd, const char *path, char *target, size_t size,
                         size_t capacity);

static void begin_on(struct io_call *call, int fd, uintptr_t caller)
{
    const struct descriptor *entry = agent_active() ? descriptor_find(fd) : NULL;

    wait_begin(call, RPROF_TIME_IO, entry ? entry->file : 0, caller);
}

static void begin_at(struct io_call *call, int directory_fd, const char *path, uintptr_t caller)
{
    wait_begin(call, RPROF_TIME_IO, agent_active() ? path_file(directory_fd, path) : 0, caller);
}

static long finish(struct io_call *call, long result)
{
    wait_end(call);
    return result;
}

EXPORT int fallocate(int fd, int mode, off_t offset, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(fallocate)(fd, mode, offset, size));
}

EXPORT int fallocate64(int fd, int mode, off_t offset, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(fallocate64)(fd, mode, offset, size));
}

EXPORT int posix_fallocate(int fd, off_t offset, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(posix_fallocate)(fd, offset, size));
}

EXPORT int posix_fallocate64(int fd, off_t offset, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(posix_fallocate64)(fd, offset, size));
}

EXPORT int ftruncate(int fd, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(ftruncate)(fd, size));
}

EXPORT int ftruncate64(int fd, off_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(ftruncate64)(fd, size));
}

EXPORT int truncate(const char *path, off_t size)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(truncate)(path, size));
}

EXPORT int truncate64(const char *path, off_t size)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(truncate64)(path, size));
}

EXPORT int posix_fadvise(int fd, off_t offset, off_t size, int advice)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(posix_fadvise)(fd, offset, size, advice));
}

EXPORT int posix_fadvise64(int fd, off_t offset, off_t size, int advice)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(posix_fadvise64)(fd, offset, size, advice));
}

EXPORT ssize_t readahead(int fd, off_t offset, size_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return finish(&call, NEXT(readahead)(fd, offset, size));
}

EXPORT int mkdir(const char *path, mode_t mode)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(mkdir)(path, mode));
}

EXPORT int mkdirat(int directory_fd, const char *path, mode_t mode)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(mkdirat)(directory_fd, path, mode));
}

EXPORT int link(const char *target, const char *path)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(link)(target, path));
}

EXPORT int linkat(int target_directory_fd, const char *target, int directory_fd, const char *path,
                  int flags)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(linkat)(target_directory_fd, target, directory_fd, path, flags));
}

EXPORT int symlink(const char *target, const char *path)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(symlink)(target, path));
}

EXPORT int symlinkat(const char *target, int directory_fd, const char *path)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(symlinkat)(target, directory_fd, path));
}

EXPORT ssize_t readlink(const char *path, char *target, size_t size)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return finish(&call, NEXT(readlink)(path, target, size));
}

EXPORT ssize_t readlinkat(int directory_fd, const char *path, char *target, size_t size)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return finish(&call, NEXT(readlinkat)(directory_fd, path, target, size));
}

EXPORT ssize_t __readlink_chk(const char *path, char *target, size_t size, size_t capacity)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return finish(&call, NEXT(__readlink_chk)(path, target, size, capacity));
}

EXPORT ssize_t __readlinkat_chk(int directory_fd, const char *path, char *target, size_t size,
                                size_t capacity)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return finish(&call, NEXT(__readlinkat_chk)(directory_fd, path, target, size, capacity));
}

EXPORT int chmod(const char *path, mode_t mode)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(chmod)(path, mode));
}

EXPORT int fchmod(int fd, mode_t mode)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(fchmod)(fd, mode));
}

EXPORT int fchmodat(int directory_fd, const char *path, mode_t mode, int flags)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(fchmodat)(directory_fd, path, mode, flags));
}

EXPORT int chown(const char *path, uid_t user, gid_t group)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(chown)(path, user, group));
}

EXPORT int lchown(const char *path, uid_t user, gid_t group)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(lchown)(path, user, group));
}

EXPORT int fchown(int fd, uid_t user, gid_t group)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(fchown)(fd, user, group));
}

EXPORT int fchownat(int directory_fd, const char *path, uid_t user, gid_t group, int flags)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(fchownat)(directory_fd, path, user, group, flags));
}

EXPORT int utime(const char *path, const struct utimbuf *times)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(utime)(path, times));
}

EXPORT int utimes(const char *path, const struct timeval times[2])
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(utimes)(path, times));
}

EXPORT int utimensat(int directory_fd, const char *path, const struct timespec times[2], int flags)
{
    struct io_call call;

    begin_at(&call, directory_fd, path, CALLER);
    return (int)finish(&call, NEXT(utimensat)(directory_fd, path, times, flags));
}

EXPORT int futimens(int fd, const struct timespec times[2])
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(futimens)(fd, times));
}

EXPORT int statfs(const char *path, struct statfs *status)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(statfs)(path, status));
}

EXPORT int statfs64(const char *path, struct statfs64 *status)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(statfs64)(path, status));
}

EXPORT int statvfs(const char *path, struct statvfs *status)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(statvfs)(path, status));
}

EXPORT int statvfs64(const char *path, struct statvfs64 *status)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(statvfs64)(path, status));
}

EXPORT ssize_t getxattr(const char *path, const char *name, void *value, size_t size)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return finish(&call, NEXT(getxattr)(path, name, value, size));
}

EXPORT int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(setxattr)(path, name, value, size, flags));
}

EXPORT ssize_t lgetxattr(const char *path, const char *name, void *value, size_t size)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return finish(&call, NEXT(lgetxattr)(path, name, value, size));
}

EXPORT int lsetxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
    struct io_call call;

    begin_at(&call, AT_FDCWD, path, CALLER);
    return (int)finish(&call, NEXT(lsetxattr)(path, name, value, size, flags));
}

EXPORT ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return finish(&call, NEXT(fgetxattr)(fd, name, value, size));
}

EXPORT int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
    struct io_call call;

    begin_on(&call, fd, CALLER);
    return (int)finish(&call, NEXT(fsetxattr)(fd, name, value, size, flags));
}
