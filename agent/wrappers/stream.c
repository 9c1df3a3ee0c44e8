/* Opening stdio streams. What they read and write is counted by stdio_hook.c. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "calls/transfer.h"
#include "platform/next.h"
#include "wrappers/operations.h"

int __dprintf_chk(int fd, int level, const char *format, ...);
int __vdprintf_chk(int fd, int level, const char *format, va_list arguments);

static FILE *stream_opened(struct io_call *call, FILE *stream, const char *path, const char *mode)
{
    open_finish(call, stream ? stream->_fileno : -1, stream && mode[0] == 'a' ? O_APPEND : 0,
                AT_FDCWD, path);
    return stream;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, AT_FDCWD, path, CALLER);
    return stream_opened(&call, NEXT(fopen)(path, mode), path, mode);
}

EXPORT FILE *fopen64(const char *path, const char *mode)
{
    struct io_call call;

    io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, AT_FDCWD, path, CALLER);
    return stream_opened(&call, NEXT(fopen64)(path, mode), path, mode);
}

/* The stream keeps its descriptor's number, which a failure closes. With no path, its file too. */
ALWAYS_INLINE FILE *reopen(__typeof__(&freopen) next, const char *path, const char *mode,
                           FILE *stream)
{
    int fd = stream->_fileno;
    struct io_call call;

    if (path)
        io_call_begin_at(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, AT_FDCWD, path, CALLER);
    else
        io_call_begin_on(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, fd, CALLER);
    replace_begin(-1, fd);
    stream = next(path, mode, stream);
    descriptor_made(fd);
    return stream_opened(&call, stream, path, mode);
}

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    return reopen(NEXT(freopen), path, mode, stream);
}

EXPORT FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    return reopen(NEXT(freopen64), path, mode, stream);
}

EXPORT FILE *tmpfile(void)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, 0, CALLER);
    return stream_opened(&call, NEXT(tmpfile)(), NULL, "w+");
}

EXPORT FILE *tmpfile64(void)
{
    struct io_call call;

    io_call_begin(&call, RPROF_OP_OPEN, RPROF_VIA_STDIO, 0, CALLER);
    return stream_opened(&call, NEXT(tmpfile64)(), NULL, "w+");
}

/*
 * Since glibc 2.37, dprintf writes without a stream. It is counted here with every glibc, as one
 * write. A `level` below zero stands for the plain function.
 */
static int print_to(int fd, int level, const char *format, va_list arguments, uintptr_t caller)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_STDIO, fd, caller);
    io_claim_begin(&call);

    int result = level < 0 ? NEXT(vdprintf)(fd, format, arguments)
                           : NEXT(__vdprintf_chk)(fd, level, format, arguments);

    io_claim_end(&call);
    return (int)transfer_finish(&call, result, AS_MOVED, AT_POSITION);
}

EXPORT int vdprintf(int fd, const char *format, va_list arguments)
{
    return print_to(fd, -1, format, arguments, CALLER);
}

EXPORT int __vdprintf_chk(int fd, int level, const char *format, va_list arguments)
{
    return print_to(fd, level, format, arguments, CALLER);
}

EXPORT int dprintf(int fd, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    int result = print_to(fd, -1, format, arguments, CALLER);

    va_end(arguments);
    return result;
}

EXPORT int __dprintf_chk(int fd, int level, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    int result = print_to(fd, level, format, arguments, CALLER);

    va_end(arguments);
    return result;
}
