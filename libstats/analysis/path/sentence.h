/* The words for one line of the verdict. */
#pragma once

#include "analysis/path/walk.h"

/* A row of the path, and the group that it is told in. */
struct member {
    const struct ais_path_part *part;
    const char *who; /* a command or a program */
    ais_id location; /* 0 for lesser lines, and in a command that has no code of the user's */
    uint32_t cause;
    bool idle;
};

struct group {
    const struct member *first;
    const struct member *end;
    const struct ais_path_part *lead; /* the largest part, the run queue aside if possible */
    uint64_t time_ns;
    uint64_t queued_ns;
    uint64_t direct_ns; /* outside the run queue, and with no wait that led here */
};

struct writer {
    struct ais_profile *profile;
    const struct survey *survey;
    uint64_t whole_ns;
};

static inline const struct ais_sample *sample_of(const struct writer *writer, ais_id id)
{
    return ais_profile_row(writer->profile, AIS_SAMPLES, id);
}

static inline const struct ais_process *process_of(const struct writer *writer, ais_id id)
{
    return ais_profile_row(writer->profile, AIS_PROCESSES, id);
}

static inline struct site site_of(const struct writer *writer, ais_id sample)
{
    return writer->survey->sites[sample ? sample_of(writer, sample)->stack : 0];
}

/* What an import reads and what it computes are one thing to its user. */
bool part_is_importing(const struct writer *writer, const struct ais_path_part *part);

/* Its process was over before a sample could be taken. */
bool part_is_too_brief(const struct writer *writer, const struct ais_path_part *part);

/* The profile owns the text. */
const char *sentence_of(const struct writer *writer, const struct group *group);
