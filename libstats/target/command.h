/* A process's arguments as one line. */
#pragma once

#include <stddef.h>

/* `words` holds NUL-separated arguments. The caller frees the result; NULL if memory ran out. */
char *command_quote(const char *words, size_t bytes);
