/* What redirecting a system call instruction asks of each architecture. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SITES_PER_FUNCTION = 16,
    TRAMPOLINE_BYTES = 128,
    JUMP_BYTES_LIMIT = 8,
    TRAMPOLINE_REACH = 100 << 20, /* the least of any architecture */
};

/* A system call instruction, with those that lead straight to it. */
struct site {
    uint8_t *start; /* where the jump goes */
    uint8_t *call;
    bool certain; /* it makes a ring's call, and no other */
};

/* The next place in [from, end) that may load the number of one of io_uring's calls; or NULL. */
const uint8_t *sites_next_mention(const uint8_t *from, const uint8_t *end);

/* The same for munmap. */
const uint8_t *sites_next_unmapping(const uint8_t *from, const uint8_t *end);

/* Finds the sites of one function that can be redirected, and counts in `missed` those that not. */
unsigned sites_find(uint8_t *function, const uint8_t *end, struct site sites[SITES_PER_FUNCTION],
                    unsigned *missed);

/* Fills `trampoline`, and gives the jump to it that belongs at site->start. Returns its length. */
size_t site_prepare(const struct site *site, uint8_t trampoline[TRAMPOLINE_BYTES],
                    uint8_t jump[JUMP_BYTES_LIMIT]);
