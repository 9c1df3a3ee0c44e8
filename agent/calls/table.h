/* Changing the table of descriptors. Lock-free, and safe in a signal handler. */
#pragma once

#include "calls/descriptors.h"

/* The entry for a number, made if need be, not valid and with a cursor of its own; or NULL. */
struct descriptor *table_take(int fd);

void table_keep_path(struct descriptor *entry, const char *path, size_t length);

/* Makes the entry valid. */
void table_publish(struct descriptor *entry);

/* No number from this one up has an entry in use. */
unsigned table_end(void);
