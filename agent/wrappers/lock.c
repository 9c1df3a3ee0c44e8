/* Inside libc, lockf does not go through fcntl's wrapper. */
#include <unistd.h>

#include "platform/next.h"
#include "platform/record_locks.h"

EXPORT int lockf(int fd, int command, off_t length)
{
    record_locks_expect();
    return NEXT(lockf)(fd, command, length);
}

EXPORT int lockf64(int fd, int command, off64_t length)
{
    record_locks_expect();
    return NEXT(lockf64)(fd, command, length);
}
