/* What the numbers in a segment's main records mean. Every segment carries a copy of this table. */
#pragma once

#include <stddef.h>

#include "rprof/io.h"
#include "rprof/process.h"

enum rprof_unit {
    RPROF_COUNT = 1,
    RPROF_BYTES = 2,
    RPROF_NANOSECONDS = 3,
};

enum rprof_metric_kind {
    RPROF_COUNTER = 1, /* never falls, and adds up over records */
    RPROF_GAUGE = 2,
};

/* One 64-bit field of the records of a chunk type. Write-once. */
struct rprof_metric {
    char name[26];
    uint16_t type;
    uint16_t offset;
    uint8_t unit;
    uint8_t kind;
};

#define RPROF_OF_CELL(field) #field, RPROF_CELLS, offsetof(struct rprof_cell, field)
#define RPROF_OF_USAGE(field) #field, RPROF_PROCESS, offsetof(struct rprof_process, usage.field)

static const struct rprof_metric rprof_metrics[] = {
    {RPROF_OF_CELL(ops), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_CELL(time_ns), RPROF_NANOSECONDS, RPROF_COUNTER},
    {RPROF_OF_CELL(bytes), RPROF_BYTES, RPROF_COUNTER},
    {RPROF_OF_CELL(sequential), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_CELL(unaligned), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_USAGE(user_ns), RPROF_NANOSECONDS, RPROF_COUNTER},
    {RPROF_OF_USAGE(system_ns), RPROF_NANOSECONDS, RPROF_COUNTER},
    {RPROF_OF_USAGE(resident_bytes), RPROF_BYTES, RPROF_GAUGE},
    {RPROF_OF_USAGE(peak_resident_bytes), RPROF_BYTES, RPROF_GAUGE},
    {RPROF_OF_USAGE(minor_faults), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_USAGE(major_faults), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_USAGE(voluntary_switches), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_USAGE(involuntary_switches), RPROF_COUNT, RPROF_COUNTER},
    {RPROF_OF_USAGE(storage_read_bytes), RPROF_BYTES, RPROF_COUNTER},
    {RPROF_OF_USAGE(storage_write_bytes), RPROF_BYTES, RPROF_COUNTER},
};
