/* Stacks and their weights, the timeline, and the devices of the sampling service. */
#pragma once

#include "rprof/process.h"
#include "rprof/segment.h"

enum {
    RPROF_FRAMES = RPROF_SAMPLING_TYPES,
    RPROF_SAMPLES,
    RPROF_POINTS,
    RPROF_DEVICES,
    RPROF_RING_SLOTS, /* ring.h */
    RPROF_CPU_USES,
    RPROF_WAIT_SAMPLES,
};

/* A stack is named by its innermost frame. Write-once; a caller is published before its callee. */
struct rprof_frame {
    rprof_ref caller;
    rprof_ref origin; /* code.h */
    uint64_t address;
};

enum rprof_sample_kind {
    RPROF_SAMPLE_CPU,
    RPROF_SAMPLE_IO,
    RPROF_SAMPLE_WAIT,
    RPROF_SAMPLE_HOLD, /* the time that others waited for the lock `object`, held on this stack */
    RPROF_SAMPLE_KINDS
};

/* What one writer saw of a pair of kinds, on one stack and one object. Seqlocked. */
struct rprof_sample {
    uint32_t sequence;
    rprof_ref stack;  /* 0 if it found no room */
    rprof_ref object; /* a file or an object; 0 for the many that were each seen once */
    uint32_t op;
    uint64_t counts[2]; /* by kind % 2 */
    uint64_t weights[2];
    uint16_t cause;     /* of the wait that the thread was in */
    uint16_t estimated; /* 1 if no wrapper timed that wait */
    uint32_t waker;     /* the thread that ended those waits, or 0 */
};

/* Each pair of kinds has a type of chunk, so that a reader skips the kinds that it does not know.
 */
static inline unsigned rprof_sample_type(enum rprof_sample_kind kind)
{
    static const uint8_t types[] = {RPROF_SAMPLES, RPROF_WAIT_SAMPLES};

    return types[kind / 2];
}

/*
 * The process's counts from its start to usage.time_ns. Points are in no order, and are overwritten
 * as the timeline thins. One that fails its check was being written, and is skipped.
 */
struct rprof_point {
    struct rprof_usage usage;
    uint64_t read_bytes; /* of files and block devices */
    uint64_t write_bytes;
    uint32_t check;
    rprof_ref next; /* the agent's own list */
};

/* Never 0, so that a point that is still empty fails. */
static inline uint32_t rprof_point_check(const struct rprof_point *point)
{
    const uint8_t *bytes = (const uint8_t *)point;
    uint32_t hash = 2166136261; /* FNV-1a */

    while (bytes < (const uint8_t *)&point->check)
        hash = (hash ^ *bytes++) * 16777619;
    return hash | 1;
}

/* What was sampled while threads ran on one CPU. Counters; several may name the same CPU. */
struct rprof_cpu_use {
    uint32_t cpu;
    uint32_t reserved;
    uint64_t cpu_ns;
    uint64_t io_ns;    /* in calls on files and block devices */
    uint64_t io_bytes; /* that those threads had moved since their previous samples */
};

enum rprof_method {
    RPROF_METHOD_NONE,
    RPROF_HOST_TRAP,  /* a timer */
    RPROF_STOCHASTIC, /* a hardware counter */
};

enum rprof_unit {
    RPROF_NANOSECONDS,
    RPROF_CYCLES,
    RPROF_INSTRUCTIONS,
};

struct rprof_configuration {
    uint32_t method;
    uint32_t unit;
    uint64_t interval;
};

enum rprof_offer_flags {
    RPROF_POWER_OF_TWO = 1 << 0,
};

struct rprof_offer {
    uint16_t method; /* RPROF_METHOD_NONE pads */
    uint16_t unit;
    uint32_t flags;
    uint64_t min_interval;
    uint64_t max_interval;
};

enum {
    RPROF_MAX_DEVICES = 128,
    RPROF_MAX_OFFERS = 3,
    /* A request lapses when its heartbeat has stood still this long, as when its users are killed.
     */
    RPROF_LEASE_MS = 2000,
};

/* The only bytes of a segment that readers write: under the gate lock, and `generation` last. */
struct rprof_request {
    struct rprof_configuration configuration;
    uint32_t started;   /* whether some user's context is */
    uint32_t streaming; /* whether a user has ever wanted the ring */
    uint32_t generation;
    uint32_t heartbeat; /* started users keep changing it, without the gate */
    uint32_t pid;       /* of the user who configured last, for those in other PID namespaces */
    char command[44];
};

enum rprof_device_kind {
    RPROF_DEVICE_CPU = 1,
    RPROF_DEVICE_GPU = 2,
};

/* Something that can be sampled. Counters. */
struct rprof_device {
    uint32_t kind;   /* stored last: 0 while the record is incomplete */
    uint32_t number; /* 0 for the CPU; it names the device's locks */
    rprof_ref name;  /* 0 for the CPU */
    rprof_ref note;  /* why `in_effect` is not what was asked for; else 0 */
    struct rprof_offer offers[RPROF_MAX_OFFERS];
    struct rprof_configuration in_effect;
    uint32_t acknowledged; /* the generation that `in_effect` answers */
    rprof_ref ring;        /* its first slot; 0 until it is wanted */
    uint32_t ring_slots;   /* a power of two */
    uint32_t reserved;
    uint64_t head;    /* how many records were ever put into the ring */
    uint64_t dropped; /* how many more were lost before they reached it */
    struct rprof_request request;
};

/*
 * The service's OFD locks. Changes to a request are made under a write lock from the gate, whose
 * length spells the user. A user takes a read lock on the one byte of a range that spells its PID
 * namespace and pid, so that F_OFD_GETLK on the range both finds a holder and names it.
 */
enum rprof_role {
    RPROF_HOLDER,  /* has configured the device */
    RPROF_STARTED, /* and has started its context */
};

enum {
    RPROF_LOCK_GATE = RPROF_LOCK_SAMPLING,
    RPROF_LOCK_PID_BITS = 22,
    RPROF_LOCK_USER_BITS = 32 + RPROF_LOCK_PID_BITS,
};

static inline uint64_t rprof_lock_range(uint32_t device, enum rprof_role role)
{
    return (uint64_t)(1 + device * 2 + role) << RPROF_LOCK_USER_BITS;
}

_Static_assert(sizeof(struct rprof_frame) == 16, "see docs/segment/sampling.md");
_Static_assert(sizeof(struct rprof_sample) == 56, "see docs/segment/sampling.md");
_Static_assert(sizeof(struct rprof_point) == 128, "see docs/segment/sampling.md");
_Static_assert(sizeof(struct rprof_device) == 216, "see docs/segment/sampling.md");
