#include "base/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 1024
};

static _Thread_local char message[MESSAGE_BYTES];

const char *ais_error_message(void)
{
    return message;
}

const char *ais_version(void)
{
    return AIS_VERSION;
}

/* Messages quote paths and commands, whose control characters must not reach a terminal. */
__attribute__((format(printf, 1, 0))) static void set_message(const char *format, va_list arguments)
{
    char line[MESSAGE_BYTES];

    vsnprintf(line, sizeof line, format, arguments);
    for (unsigned char *byte = (unsigned char *)line; *byte; byte++) {
        if (*byte == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0)
            byte[0] = byte[1] = '?';
        if (*byte < ' ' || *byte == 0x7f)
            *byte = '?';
    }
    memcpy(message, line, strlen(line) + 1);
}

enum ais_status fail(enum ais_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    return status;
}

static enum ais_status status_of(int error)
{
    switch (error) {
    case EINVAL:
    case EBADF:
        return AIS_INVALID_ARGUMENT;
    case ENOMEM:
        return AIS_NO_MEMORY;
    case ENOENT:
    case ESRCH:
        return AIS_NOT_FOUND;
    case EACCES:
    case EPERM:
        return AIS_NOT_PERMITTED;
    case ENOSYS:
    case EOPNOTSUPP:
        return AIS_UNSUPPORTED;
    case ETIMEDOUT:
        return AIS_TIMED_OUT;
    case EBUSY:
        return AIS_BUSY;
    case EPIPE:
    case ECONNRESET:
        return AIS_BROKEN_PIPE;
    default:
        return AIS_SYSTEM_ERROR;
    }
}

enum ais_status fail_errno(int error, const char *format, ...)
{
    char reason[128];
    va_list arguments;

    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    return fail(status_of(error), "%.880s: %s", message, strerror_r(error, reason, sizeof reason));
}
