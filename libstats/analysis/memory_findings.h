/* The three findings about memory: a kill, growth, and copy-on-write. */
#pragma once

#include "analysis/memory.h"
#include "base/buffer.h"

enum {
    LEAST_GROWTH_BYTES = 16 << 20,
};

void diagnose_memory_kills(struct diagnosis *diagnosis);
void diagnose_memory_growth(struct diagnosis *diagnosis, const struct memory_history *history);
void diagnose_memory_copying(struct diagnosis *diagnosis, const struct memory_history *history);

static inline const struct ais_process *process_of(const struct ais_profile *profile, ais_id id)
{
    return ais_profile_row(profile, AIS_PROCESSES, id);
}

static inline uint64_t age_ns(const struct ais_process *process)
{
    return count_or_zero(count_difference(process->end_ns, process->start_ns));
}

/* A process's rows of AIS_MEMORY_LINES, which are in the order of the processes. */
const struct ais_memory_line *memory_line_of(const struct ais_profile *profile, ais_id process,
                                             ais_id place);

/* Each may be NULL. */
const struct ais_memory_line *memory_fastest_grower(const struct ais_profile *profile,
                                                    ais_id process);
const struct ais_memory_line *memory_largest_at_peak(const struct ais_profile *profile,
                                                     ais_id process);

extern const char memory_arena_remedy[];

void memory_add_process(struct buffer *text, const struct ais_process *process);
void memory_add_limit(struct buffer *text, const struct ais_memory *memory);
void memory_add_line(struct buffer *text, const struct ais_profile *profile,
                     const struct ais_memory_line *line);

/* `text` is its message, and is freed. */
void memory_add_finding(struct diagnosis *diagnosis, struct ais_finding finding,
                        struct buffer *text);
