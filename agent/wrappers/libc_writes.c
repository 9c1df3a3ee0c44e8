/* Functions in which libc writes a few bytes for itself, which must not look like a bypass. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <string.h>

#include "platform/next.h"
#include "sampling/usage.h"

/* A new semaphore is written to a file. */
EXPORT sem_t *sem_open(const char *name, int flags, ...)
{
    va_list rest;

    if (!(flags & O_CREAT))
        return NEXT(sem_open)(name, flags);
    va_start(rest, flags);

    mode_t mode = va_arg(rest, mode_t);
    unsigned value = va_arg(rest, unsigned);

    va_end(rest);
    usage_leave_out_write(sizeof(sem_t));
    return NEXT(sem_open)(name, flags, mode, value);
}

/* Another thread's name is written to /proc. */
EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
    if (!pthread_equal(thread, pthread_self()))
        usage_leave_out_write(strlen(name));
    return NEXT(pthread_setname_np)(thread, name);
}
