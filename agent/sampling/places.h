/* On which CPUs the time and the I/O went, for the report by NUMA node. Safe in a signal handler.
 */
#pragma once

#include <stdint.h>

void places_process_starts(void);
void places_thread_starts(void);

/* Adds a sample of the calling thread to the CPU that it is on, and returns that CPU. */
uint32_t places_add(uint64_t cpu_ns, uint64_t storage_ns);
