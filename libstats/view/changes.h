/* What differs between two profiles, whose rows are matched by name. */
#pragma once

#include "base/buffer.h"
#include "base/output.h"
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
};

/* Ends at one without a name. */
extern const struct subject diff_subjects[];

struct change {
    const char *label;
    const char *detail;
    bool is_in[SIDES];
    uint64_t values[SIDES][CHANGE_MEASURES];
    uint64_t weight;
};

struct changes {
    struct change *at; /* the largest first */
    size_t count;
    struct view grouped[SIDES]; /* holds the names of directories */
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
