/* Closing and duplicating descriptors. */
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "async/watch.h"
#include "calls/timing.h"
#include "platform/next.h"
#include "platform/record_locks.h"
#include "publish/files.h"
#include "thread/descriptor_loan.h"
#include "wrappers/operations.h"

/* Older headers have none of these. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef CLOSE_RANGE_CLOEXEC
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif
#if !__GLIBC_PREREQ(2, 34)
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
#endif

void close_begin(struct io_call *call, enum rprof_interface interface, int fd, uintptr_t caller)
{
    call->generation = 0;
    call->fd = fd;
    if (!agent_active())
        return;
    async_closing((unsigned)fd, (unsigned)fd);

    /* Naming one that was never used would cost more than the call, in every spawning shell. */
    struct descriptor *entry = descriptor_known(fd);

    timing_start_with(call, RPROF_OP_CLOSE, interface, entry, caller);
    descriptors_will_change();
    descriptors_closing((unsigned)fd, (unsigned)fd);
}

long close_finish(struct io_call *call, long result)
{
    if (call->generation)
        descriptors_changed((unsigned)call->fd, (unsigned)call->fd);
    return io_call_finish(call, result);
}

void close_range_begin(unsigned first, unsigned last, int flags)
{
    descriptors_change_begin();
    if (!(flags & CLOSE_RANGE_CLOEXEC) && agent_active()) {
        async_closing(first, last);
        descriptors_closing(first, last);
    }
}

int close_range_finish(unsigned first, unsigned last, int result)
{
    descriptors_change_end();
    if (agent_active())
        descriptors_changed(first, last);
    return result;
}

void replace_begin(int from, int to)
{
    descriptors_change_begin();
    if (from != to && agent_active()) {
        async_closing((unsigned)to, (unsigned)to);
        descriptor_replacing(to);
    }
}

int replace_finish(int from, int to, int result)
{
    if (result < 0 && agent_active())
        descriptors_changed((unsigned)to, (unsigned)to);
    return duplicate_finish(from, result);
}

int duplicate_finish(int from, int result)
{
    descriptors_change_end();
    if (result >= 0 && agent_active())
        descriptor_duplicated(from, result);
    return result;
}

int fcntl_finish(int fd, int command, long argument, int result)
{
    if (command == F_SETLK || command == F_SETLKW)
        record_locks_expect();
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return duplicate_finish(fd, result);

    struct descriptor *entry =
        command == F_SETFL && result == 0 && agent_active() ? descriptor_known(fd) : NULL;

    if (entry && kind_is_storage(entry->kind)) {
        entry->flags &= ~RPROF_FILE_DIRECT;
        entry->flags |= descriptor_flags((int)argument & O_DIRECT);
        file_add_flags(entry->file, entry->flags);
    }
    return result;
}

EXPORT int close(int fd)
{
    struct io_call call;

    close_begin(&call, RPROF_VIA_POSIX, fd, CALLER);
    return (int)close_finish(&call, NEXT(close)(fd));
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    __auto_type next = NEXT(close_range);

    close_range_begin(first, last, flags);
    return close_range_finish(first, last,
                              next ? next(first, last, flags)
                                   : (int)libc_result(kernel(SYS_close_range, first, last, flags)));
}

EXPORT void closefrom(int first)
{
    __auto_type next = NEXT(closefrom);

    first = first < 0 ? 0 : first;
    close_range_begin((unsigned)first, ~0U, 0);
    if (next) {
        next(first);
    } else if (kernel(SYS_close_range, first, ~0U, 0) != 0) {
        for (int fd = first, end = getdtablesize(); fd < end; fd++)
            kernel(SYS_close, fd);
    }
    close_range_finish((unsigned)first, ~0U, 0);
}

EXPORT int dup(int from)
{
    descriptors_change_begin();
    return duplicate_finish(from, NEXT(dup)(from));
}

EXPORT int dup2(int from, int to)
{
    replace_begin(from, to);
    return replace_finish(from, to, NEXT(dup2)(from, to));
}

EXPORT int dup3(int from, int to, int flags)
{
    replace_begin(from, to);
    return replace_finish(from, to, NEXT(dup3)(from, to, flags));
}

/* As in libc, the third argument is fetched whether or not there is one. */
ALWAYS_INLINE int fcntl_through(int (*next)(int, int, ...), int fd, int command, va_list rest)
{
    long argument = va_arg(rest, long);

    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        descriptors_change_begin();
    return fcntl_finish(fd, command, argument,
                        command == F_SETLKW || command == F_OFD_SETLKW
                            ? fcntl_wait_for_lock(next, fd, command, argument, CALLER)
                            : next(fd, command, argument));
}

EXPORT int fcntl(int fd, int command, ...)
{
    va_list rest;

    va_start(rest, command);

    int result = fcntl_through(NEXT(fcntl), fd, command, rest);

    va_end(rest);
    return result;
}

EXPORT int fcntl64(int fd, int command, ...)
{
    va_list rest;

    va_start(rest, command);

    int result = fcntl_through(NEXT(fcntl64), fd, command, rest);

    va_end(rest);
    return result;
}
