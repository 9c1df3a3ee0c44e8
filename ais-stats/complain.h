/* Errors, as one line on stderr. */
#pragma once

#include <stdbool.h>

/* Returns false, so that a caller can say `return complain(...)`. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether a call into libais-stats succeeded; if not, complains with its message. */
bool succeeded(int status);
