/* Listing directories, and changing the working one. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "calls/paths.h"
#include "platform/next.h"
#include "wrappers/operations.h"

#if !__GLIBC_PREREQ(2, 30)
ssize_t getdents64(int fd, void *buffer, size_t size);
#endif

/* How glibc's DIR begins. Were that to change, only the count of listings would be wrong. */
struct directory_stream {
    int fd;
    int lock;
    size_t capacity;
    size_t filled;
    size_t consumed;
};

/* Most calls of readdir take an entry from the stream's buffer, and are not worth timing. */
static bool asks_kernel(const DIR *directory)
{
    const struct directory_stream *stream = (const void *)directory;

    return stream->consumed >= stream->filled;
}

ALWAYS_INLINE void *read_entry(void *(*next)(DIR *), DIR *directory)
{
    if (likely(!asks_kernel(directory)))
        return next(directory);

    struct io_call call;
    int earlier_error = errno;

    io_call_begin_on(&call, RPROF_OP_LIST, RPROF_VIA_POSIX, dirfd(directory), CALLER);
    errno = 0; /* the only way to tell a failure from the end */

    void *entry = next(directory);

    io_call_finish(&call, !entry && errno ? -1 : 0);
    if (!errno)
        errno = earlier_error;
    return entry;
}

EXPORT struct dirent *readdir(DIR *directory)
{
    return read_entry((void *)NEXT(readdir), directory);
}

EXPORT struct dirent64 *readdir64(DIR *directory)
{
    return read_entry((void *)NEXT(readdir64), directory);
}

EXPORT ssize_t getdents64(int fd, void *buffer, size_t size)
{
    __auto_type next = NEXT(getdents64);
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_LIST, RPROF_VIA_POSIX, fd, CALLER);
    return io_call_finish(&call, next ? next(fd, buffer, size)
                                      : libc_result(kernel(SYS_getdents64, fd, buffer, size)));
}

EXPORT DIR *opendir(const char *path)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);

    DIR *directory = NEXT(opendir)(path);

    open_finish(&call, directory ? dirfd(directory) : -1, O_DIRECTORY, AT_FDCWD, path);
    return directory;
}

EXPORT int closedir(DIR *directory)
{
    struct io_call call;
    /* glibc accepts NULL, though its header lets the compiler assume otherwise. */
    DIR *volatile given = directory;

    close_begin(&call, RPROF_VIA_POSIX, given ? dirfd(directory) : -1, CALLER);
    return (int)close_finish(&call, NEXT(closedir)(directory));
}

EXPORT int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **))
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_LIST, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(scandir)(path, entries, keep, compare));
}

EXPORT int scandir64(const char *path, struct dirent64 ***entries,
                     int (*keep)(const struct dirent64 *),
                     int (*compare)(const struct dirent64 **, const struct dirent64 **))
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_LIST, RPROF_VIA_POSIX, AT_FDCWD, path, CALLER);
    return (int)io_call_finish(&call, NEXT(scandir64)(path, entries, keep, compare));
}

int chdir_finish(int result)
{
    if (agent_active())
        paths_note_move();
    return result;
}

EXPORT int chdir(const char *path)
{
    return chdir_finish(NEXT(chdir)(path));
}

EXPORT int fchdir(int fd)
{
    return chdir_finish(NEXT(fchdir)(fd));
}

EXPORT int chroot(const char *path)
{
    return chdir_finish(NEXT(chroot)(path));
}
