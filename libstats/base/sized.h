/* Structs shared with a client, whose headers may be older or newer than the library's. */
#pragma once

#include <ais-stats/base.h>

/* Refuses a client's size for `struct name` that no release could have. */
enum ais_status sized_check(size_t size, const char *name);

/* Copies the fields that both sides have, and zeroes those that only `to` has. */
void sized_copy(void *to, size_t to_size, const void *from, size_t from_size);

/*
 * Copies options that start with their size; NULL stands for all zeros. AIS_UNSUPPORTED if a field
 * that the library does not know is set.
 */
enum ais_status sized_take_options(void *ours, size_t our_size, const void *theirs,
                                   const char *name);
