/* The shared counters of last resort, which keep the totals exact. Safe in a signal handler. */
#pragma once

#include "publish/cells.h"

enum {
    /* Reads and writes by kind, and one for each other operation. */
    OVERFLOW_RECORDS = 2 * RPROF_KINDS + RPROF_OPS - RPROF_OP_OPEN,
};

void overflow_count(const struct outcome *outcome);
