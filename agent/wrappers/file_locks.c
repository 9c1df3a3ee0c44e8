/* Locks on files. Each is first asked for without waiting, so that only a real wait is timed. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "calls/wait.h"
#include "platform/kernel.h"
#include "platform/memory.h"
#include "platform/next.h"
#include "platform/record_locks.h"
#include "wrappers/operations.h"

/* The process that is in the way, or 0. A lock that belongs to an open file names none. */
static uint32_t holder_of(int fd, int command, struct flock wanted)
{
    return kernel(SYS_fcntl, fd, command, &wanted) == 0 && wanted.l_type != F_UNLCK &&
                   wanted.l_pid > 0
               ? wanted.l_pid
               : 0;
}

static void begin(struct io_call *call, int fd, uint32_t holder, uintptr_t caller)
{
    if (!wait_admit(call, caller))
        return;
    wait_take_stack(call);
    holders_refresh_if_due();

    const struct descriptor *entry = descriptor_find(fd);
    rprof_ref file = entry ? entry->file : 0;

    holders_await(0, NULL, file, holder);
    wait_start(call, RPROF_TIME_LOCK, file);
}

static int finish(struct io_call *call, int result)
{
    wait_end_holding(call, NULL);
    return result;
}

EXPORT int flock(int fd, int operation)
{
    struct io_call call;
    int error = errno;

    if (operation & (LOCK_NB | LOCK_UN) || !agent_active())
        return NEXT(flock)(fd, operation);
    if (NEXT(flock)(fd, operation | LOCK_NB) == 0)
        return 0;
    errno = error;
    begin(&call, fd, 0, CALLER);
    return finish(&call, NEXT(flock)(fd, operation));
}

int fcntl_wait_for_lock(int (*next)(int, int, ...), int fd, int command, long argument,
                        uintptr_t caller)
{
    bool of_process = command == F_SETLKW;
    struct flock wanted;
    struct io_call call;
    int error = errno;

    if (!agent_active())
        return next(fd, command, argument);
    NEXT(pthread_testcancel)();
    if (next(fd, of_process ? F_SETLK : F_OFD_SETLK, argument) == 0)
        return 0;
    errno = error;
    begin(&call, fd,
          memory_read(&wanted, argument, sizeof(wanted))
              ? holder_of(fd, of_process ? F_GETLK : F_OFD_GETLK, wanted)
              : 0,
          caller);
    return finish(&call, next(fd, command, argument));
}

/* Inside libc, lockf does not go through fcntl's wrapper. */
static int lockf_through(int (*next)(int, int, off64_t), int fd, int command, off64_t length,
                         uintptr_t caller)
{
    struct flock wanted = {.l_type = F_WRLCK, .l_whence = SEEK_CUR, .l_len = length};

    record_locks_expect();
    if (command != F_LOCK)
        return next(fd, command, length);
    return fcntl_wait_for_lock(NEXT(fcntl), fd, F_SETLKW, (long)&wanted, caller);
}

EXPORT int lockf(int fd, int command, off_t length)
{
    return lockf_through(NEXT(lockf), fd, command, length, CALLER);
}

EXPORT int lockf64(int fd, int command, off64_t length)
{
    return lockf_through(NEXT(lockf64), fd, command, length, CALLER);
}
