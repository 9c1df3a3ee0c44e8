/* What threads wait for, other than I/O calls. The samples of waits are in sampling.h. */
#pragma once

#include "rprof/io.h"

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

/* What a parent waits for from a vfork or a spawn until the child's exec. */
#define RPROF_CHILD_START_OBJECT "a child to start"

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
    uint32_t holder_offset; /* from its address to the 32-bit id of its holder; 0 if it has none */
    rprof_ref origin;       /* of the file whose variable it is, or 0 */
    uint64_t origin_address;
};

/* For rprof_writer.call_holder. Other threads update it, so it says which wait it is meant for. */
static inline uint64_t rprof_holder(rprof_ref object, uint32_t tid)
{
    return (uint64_t)object << 32 | tid;
}

/* The cause of the time in an I/O call on such a file. */
static inline enum rprof_time_cause rprof_cause_of_call(enum rprof_kind kind)
{
    switch (kind) {
    case RPROF_KIND_PIPE:
        return RPROF_TIME_THREAD;
    case RPROF_KIND_SOCKET:
        return RPROF_TIME_PEER;
    case RPROF_KIND_TERMINAL:
    case RPROF_KIND_OTHER:
        return RPROF_TIME_EVENT;
    default:
        return RPROF_TIME_IO;
    }
}

/* All of one writer's waits for one cause. Counters. */
struct rprof_wait_time {
    uint16_t cause;
    uint16_t estimated; /* 1 if no wrapper timed them */
    uint32_t reserved;
    uint64_t count;
    uint64_t time_ns;
};
