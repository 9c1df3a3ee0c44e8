/* Surviving the truncation of a mapped file, which the kernel reports as SIGBUS. */
#pragma once

#include "segment/segment.h"

/*
 * Calls `read` and keeps its status, or returns false from the midst of it if it faults within the
 * mapping. The program's own handling of SIGBUS is put back afterwards.
 */
bool guarded_read(const char *base, size_t bytes, segment_reader *read, void *context,
                  enum ais_status *status);
