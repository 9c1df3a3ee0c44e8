/* The bounded timeline of the process's counters. Safe in a signal handler; needs no writer. */
#pragma once

#include <stdint.h>

void timeline_process_starts(uint64_t now_ns);

/* Publishes a point if one is due. `tid` is the caller's. */
void timeline_poll(uint32_t tid, uint64_t now_ns);

/* The calling thread is about to open or close a descriptor. It need not say so every time. */
void timeline_note_opener(uint32_t tid, uint64_t now_ns);

/* Leaves the next image the bytes that this one has moved. */
void timeline_before_exec(void);
