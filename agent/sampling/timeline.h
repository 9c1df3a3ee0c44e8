/* The bounded timeline of the process's counters. Safe in a signal handler; needs no writer. */
#pragma once

#include <stdint.h>

void timeline_process_starts(uint64_t now_ns);

/* Publishes a point if one is due. */
void timeline_poll(uint64_t now_ns);

/* Leaves the next image the bytes that this one has moved. */
void timeline_before_exec(void);
