/* Saying what was not measured. Lock-free, and safe in a signal handler; needs no writer. */
#pragma once

#include <stdint.h>

/* Define one, static, beside the code that gives up. */
struct gap {
    const char *id;
    const char *message; /* the cause, then the remedy */
    uint64_t published;  /* for gap_add: which record, in which process */
};

/* Adds `count` occurrences. Does nothing in a process that has no segment. */
void gap_add(struct gap *gap, uint64_t count);

/* For a state rather than an event: counts once in each process. */
void gap_note(struct gap *gap);
