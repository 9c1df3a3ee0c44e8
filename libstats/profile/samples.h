/*
 * The kinds of sample. One table, in tables/stacks.c, says in which columns each kind's weights
 * stand; decoding, attribution and the formats work from it.
 */
#pragma once

#include <ais-stats/profile.h>

/* The object of the time in which a thread is stopped. */
#define STOPPED_OBJECT "stopped"

/* Those of time have the numbers that they have in a segment. */
enum sample_kind {
    SAMPLE_CPU,
    SAMPLE_IO,
    SAMPLE_WAIT,
    SAMPLE_LIVE, /* from here on they weigh bytes of the heap, and are not in the log */
    SAMPLE_PEAK,
    SAMPLE_ALLOCATED,
    SAMPLE_KINDS,
    SAMPLE_TIME_KINDS = SAMPLE_LIVE
};

/* Sets of kinds, with a bit for each. */
enum {
    SAMPLES_OF_WORK = 1 << SAMPLE_CPU | 1 << SAMPLE_IO,
    SAMPLES_OF_TIME = SAMPLES_OF_WORK | 1 << SAMPLE_WAIT,
    SAMPLES_OF_MEMORY = 1 << SAMPLE_LIVE | 1 << SAMPLE_PEAK | 1 << SAMPLE_ALLOCATED,
    SAMPLES_OF_ANY_KIND = (1 << SAMPLE_KINDS) - 1,
};

/* The places where a weight is kept: in a sample's row, and summed in functions and lines. */
enum weight_place {
    IN_SAMPLE_COUNT,
    IN_SAMPLE,
    IN_FUNCTION_SELF,
    IN_FUNCTION_TOTAL,
    IN_LINE_SELF,
    IN_LINE_TOTAL,
    WEIGHT_PLACES
};

struct sample_columns {
    const char *name;
    const char *unit;
    size_t offsets[WEIGHT_PLACES]; /* in the row; 0 where the kind has no column */
};

extern const struct sample_columns sample_kinds[SAMPLE_KINDS];

/* Adds samples of one kind to the row with that key, and returns its id. */
ais_id profile_sample(struct ais_profile *profile, struct ais_sample key, enum sample_kind kind,
                      uint64_t count, uint64_t weight);

void weight_add(void *row, enum weight_place place, enum sample_kind kind, uint64_t weight);

/* The sum over a set of kinds. What is unknown counts as 0. */
uint64_t weight_sum(const void *row, enum weight_place place, unsigned kinds);

/* The same for a sample, but CPU time in a call or a wait counts only if their own does not. */
uint64_t sample_weight(const struct ais_sample *sample, unsigned kinds);

/* The set of the kinds of which the profile has any weight. */
unsigned profile_sample_kinds(const struct ais_profile *profile);

/* False if it was recorded without them, as in format 1.0: then they are unknown, not zero. */
bool profile_has_waits(const struct ais_profile *profile);

/* The cause of an I/O call's time. `file` may be NULL. */
enum ais_time_cause cause_of_call(const struct ais_file *file);

/* The cause of a sample's time, and its object or file, or "". */
enum ais_time_cause sample_cause(const struct ais_profile *profile,
                                 const struct ais_sample *sample);
const char *sample_object(const struct ais_profile *profile, const struct ais_sample *sample);
