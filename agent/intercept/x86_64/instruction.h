/* As much of x86-64's instruction encoding as it takes to move a few instructions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum flow {
    FLOW_ONWARD,
    FLOW_PINNED,   /* goes on, but names an address relative to its own */
    FLOW_BRANCH,   /* may go to `target` */
    FLOW_COMPUTED, /* jumps to an address that it loads */
    FLOW_OTHER,    /* a call, a return or a trap */
    FLOW_SYSCALL,
};

struct instruction {
    unsigned length; /* 0 if it is not understood */
    enum flow flow;
    const uint8_t *target;
};

/* Reads nothing at or past `end`. */
struct instruction instruction_at(const uint8_t *code, const uint8_t *end);
