/* What differs between two profiles, whose rows are matched by name. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "base/output.h"
#include "base/pool.h"
#include "view/view.h"

enum side {
    BEFORE,
    AFTER,
    SIDES,
};

enum {
    CHANGE_MEASURES = 8, /* at most */
    SHOWN_MEASURES = 5,  /* of which the text shows the first */
};

/* One list of a diff. */
struct subject {
    const char *name;
    const char *label;  /* the column that rows are matched by */
    const char *detail; /* a column that says more, or NULL */
    /* Columns, but for a few of files and functions. The first ranks the changes. */
    const char *measures[CHANGE_MEASURES + 1];
    unsigned table;
    bool by_directory;
    bool is_sampled; /* its first measure is */
};

/* Ends at one without a name. */
extern const struct subject diff_subjects[];

static inline bool subject_is_verdict(const struct subject *subject)
{
    return subject->table == AIS_FINDINGS || subject->table == AIS_GAPS;
}

static inline bool subject_has_modules(const struct subject *subject)
{
    return subject->detail && strcmp(subject->detail, "module") == 0;
}

struct change {
    const char *label;
    const char *detail;
    const struct ais_location *line; /* of the heap: the one that explains it, or NULL */
    bool is_in[SIDES];
    uint64_t values[SIDES][CHANGE_MEASURES];
    uint64_t telling[SIDES]; /* the first measure, without idleness and waits for a CPU */
    uint64_t weight;
    bool is_noise; /* no count differs, and two runs of one program could differ as much in time */
};

struct changes {
    struct change *at; /* the largest first */
    size_t count;
    struct view grouped[SIDES]; /* holds the names of directories */
    struct pool globs;          /* and those that stand for temporary paths */
};

/* False if one side has no record of it, though the other has. */
bool subject_is_known(const struct subject *subject, const struct view views[SIDES]);

/* Findings and gaps are listed even if they are the same. A failure is left in `output`. */
void changes_find(struct changes *changes, const struct subject *subject,
                  const struct view views[SIDES], struct output *output);
void changes_free(struct changes *changes);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}
