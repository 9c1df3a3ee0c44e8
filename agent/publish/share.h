/*
 * Leaving the file system to the program: a user's segments take at most an eighth of it. Safe in a
 * signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The share of the file system that holds `fd`. */
uint64_t share_measure(int fd);

/* Whether this segment may grow from `bytes` to `wanted_bytes`. */
bool share_allows(uint32_t bytes, uint32_t wanted_bytes);
