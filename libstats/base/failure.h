/* Setting the message that ais_error_message() returns. */
#pragma once

#include <ais-stats/base.h>

/* Returns `status`. The arguments may include the present message. */
enum ais_status fail(enum ais_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends the text of `error`, an errno, and returns the status that fits it. */
enum ais_status fail_errno(int error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
