/* Wasteful ways of using a file. Each is judged over all the files of a folder that show it. */
#pragma once

#include "analysis/rules.h"

#define ALIGNMENT_REMEDY "Make offsets, lengths and buffers multiples of 4 KiB, or drop O_DIRECT."
#define SMALL_READS_REMEDY "Read 64 KiB or more at a time, or put a buffer in front of the file."
#define SMALL_WRITES_REMEDY \
    "Gather the writes in a buffer of 64 KiB or more, and flush it less often."

enum {
    SMALL_CALL_BYTES = 2 * 1024,
};

struct evidence {
    uint64_t files;
    uint64_t ops;
    uint64_t bytes;
    uint64_t time_ns;
    uint64_t faults; /* what the pattern counts against: opens, syncs, jumps, bytes read again */
    uint64_t doubts; /* files in which there may have been more faults than that */
};

struct pattern {
    const char *id;
    unsigned ops;   /* bit N is set if enum ais_op N is to blame */
    enum ais_op op; /* AIS_OP_READ, AIS_OP_WRITE or AIS_OP_STAT */
    /* Fills in the evidence, or returns false if the file does not show the pattern. */
    bool (*shows)(const struct ais_file *file, enum ais_op op, struct evidence *evidence);
    /* NULL if the evidence is too thin. `subject` is "PATH" or "12 files in PATH". */
    const char *(*explain)(struct ais_profile *profile, enum ais_op op, const char *subject,
                           const struct evidence *evidence);
    const char *remedy;
    bool cured_by_depth;         /* no fault where many requests are kept in flight */
    bool needs_own_code;         /* no fault in an installed program, which is given its files */
    const char *decoding_remedy; /* if not NULL, the time to decode the data is at stake too */
};

extern const struct pattern patterns[];
extern const size_t pattern_count;

const char *explain_small_calls(struct ais_profile *profile, enum ais_op op, const char *subject,
                                const struct evidence *evidence);
