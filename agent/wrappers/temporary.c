/* Temporary files, whose names are known only once they are open. */
#include <fcntl.h>
#include <stdlib.h>

#include "platform/next.h"
#include "wrappers/operations.h"

EXPORT int mkstemp(char *path)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkstemp)(path), O_RDWR, AT_FDCWD, path);
}

EXPORT int mkostemp(char *path, int flags)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkostemp)(path, flags), flags, AT_FDCWD, path);
}

EXPORT int mkstemps(char *path, int suffix_length)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkstemps)(path, suffix_length), O_RDWR, AT_FDCWD, path);
}

EXPORT int mkostemps(char *path, int suffix_length, int flags)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkostemps)(path, suffix_length, flags), flags, AT_FDCWD, path);
}

EXPORT int mkstemp64(char *path)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkstemp64)(path), O_RDWR, AT_FDCWD, path);
}

EXPORT int mkostemp64(char *path, int flags)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkostemp64)(path, flags), flags, AT_FDCWD, path);
}

EXPORT int mkstemps64(char *path, int suffix_length)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkstemps64)(path, suffix_length), O_RDWR, AT_FDCWD, path);
}

EXPORT int mkostemps64(char *path, int suffix_length, int flags)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_POSIX, 0, CALLER);
    return open_finish(&call, NEXT(mkostemps64)(path, suffix_length, flags), flags, AT_FDCWD, path);
}
