/* What threads wait for, other than I/O calls. The samples of waits are in sampling.h. */
#pragma once

#include "rprof/segment.h"

enum {
    RPROF_OBJECTS = RPROF_WAIT_TYPES,
    RPROF_WAIT_TIMES,
};

/* As enum ais_time_cause. */
enum rprof_time_cause {
    RPROF_TIME_NONE,
    RPROF_TIME_CPU,
    RPROF_TIME_IO,
    RPROF_TIME_FAULT,
    RPROF_TIME_LOCK,
    RPROF_TIME_GIL,
    RPROF_TIME_THREAD,
    RPROF_TIME_CHILD,
    RPROF_TIME_PEER,
    RPROF_TIME_SLEEP,
    RPROF_TIME_EVENT,
    RPROF_TIME_RUN_QUEUE,
    RPROF_TIME_MPI,
    RPROF_TIME_GPU,
    RPROF_TIME_UNKNOWN,
    RPROF_TIME_CAUSES
};

enum rprof_object_kind {
    RPROF_OBJECT_NAMED = 1, /* `name` says it all */
    RPROF_OBJECT_ADDRESS,   /* `name` is its sort, such as "mutex", and `number` its address */
    RPROF_OBJECT_NUMBERED,  /* `name` is its sort, such as "thread", and `number` its id */
};

/* Something that is waited for and is no file. Write-once. Several records may be equal. */
struct rprof_object {
    uint32_t kind;
    rprof_ref name;
    uint64_t number;
};

/* All of one writer's waits for one cause. Counters. */
struct rprof_wait_time {
    uint16_t cause;
    uint16_t estimated; /* 1 if no wrapper timed them */
    uint32_t reserved;
    uint64_t count;
    uint64_t time_ns;
};
