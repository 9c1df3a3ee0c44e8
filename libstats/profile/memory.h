/* A process's row of memory, and what its stacks held at any instant. */
#pragma once

#include <ais-stats/memory.h>

/* The stack of the timeline that stands for all that are too small to have points of their own. */
#define MARKER_OTHER_STACKS "[other stacks]"

/* Ends the stack of a line of Python that needed room for small objects, of any line's. */
#define MARKER_PYTHON_ARENAS "[Python arenas]"

/* The value of `limit` where no cgroup is the limit. */
#define LIMIT_OF_MACHINE "machine"

/* A process's row, in which nothing is known at first. */
struct ais_memory *memory_edit(struct ais_profile *profile, ais_id process);

/* NULL if it has none. */
const struct ais_memory *memory_of(const struct ais_profile *profile, ais_id process);

/*
 * The size beside which a part of a process's heap is large or small: `heap_bytes`, but hardly more
 * than was ever resident. Else one large reservation would hide all that is really held.
 */
uint64_t memory_scale(const struct ais_profile *profile, ais_id process, uint64_t heap_bytes);

/* Sets the rows' balances, and sums them into the totals. */
void memory_seal(struct ais_profile *profile);

/* False if no heap was sampled: then what functions hold is unknown, not zero. */
bool profile_has_heap(const struct ais_profile *profile);

bool stack_is_python_arenas(const struct ais_profile *profile, ais_id stack);

/* The timeline, indexed. */
struct memory_history {
    const struct ais_profile *profile;
    const struct ais_memory_point **points; /* by process, stack and time */
    size_t count;
    ais_id other_stacks;
    uint64_t *other_bytes; /* by process: what the stacks behind that one share it by */
};

/* Some of its points. */
struct memory_series {
    const struct ais_memory_point **first;
    const struct ais_memory_point **end;
};

/* False if memory ran out. Close it in either case. */
bool memory_history_open(struct memory_history *history, const struct ais_profile *profile);
void memory_history_close(struct memory_history *history);

/* The kernel's figures for a process; and one of its stacks', whose instants are those of all. */
struct memory_series memory_kernel_series(const struct memory_history *history, ais_id process);
struct memory_series memory_heap_series(const struct memory_history *history, ais_id process);

/* Its anonymous memory at an instant. The series must not be empty. */
uint64_t memory_anonymous_at(struct memory_series series, uint64_t time_ns);

/* What a process's own heap, and one sample of it, held at an instant; or AIS_UNKNOWN. */
uint64_t memory_heap_at(const struct memory_history *history, ais_id process, uint64_t time_ns);
uint64_t memory_held_at(const struct memory_history *history, const struct ais_sample *sample,
                        uint64_t time_ns);
