/* A bad pointer is for the kernel to refuse, not for a wrapper to crash on. Safe in a handler. */
#pragma once

#include <stdbool.h>

/* Whether its page can be read. */
bool is_readable(const void *address);

/* The same for an array that ends at NULL, and the start of each string in it. True of NULL. */
bool strings_are_readable(char *const strings[]);
