/* How much of a range of addresses has pages behind it. Safe in a signal handler. */
#pragma once

#include <stdint.h>

struct page_count {
    uint64_t present_bytes;
    uint64_t examined_bytes; /* less than the range, if the rest is extrapolated */
};

/* It takes a few milliseconds at most, and a descriptor meanwhile. All zero if that fails. */
struct page_count pages_count_present(uintptr_t start, uintptr_t end);
