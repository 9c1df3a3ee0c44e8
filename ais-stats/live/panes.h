/* The tables of the screen, as sorted and filtered lines of text. They know nothing of ncurses. */
#pragma once

#include "live/interval.h"
#include "options.h"

enum pane {
    PROCESSES,
    FILES,
    FUNCTIONS,
    CALLS,
    WAITS,
    BLOCKED,
    PANE_COUNT,
};

enum {
    CELLS = 6,
};

/* What the panes are made from, and how. */
struct selection {
    const struct options *options;
    const struct ais_profile *profile;
    double seconds; /* that the profile covers */
    bool totals;    /* show amounts rather than rates */
    enum ais_sort sort;
    const char *filter;
};

struct pane_row {
    const void *row;
    const char *name;
    double key; /* to sort by */
};

struct pane_rows {
    struct pane_row *rows; /* the caller frees it */
    size_t count;
};

/* A heading, or a row: figures, and then a name that takes the rest of the width. */
struct pane_line {
    char cells[CELLS][32]; /* "" ends them */
    char name[1024];
};

const char *pane_title(enum pane pane);
struct pane_rows pane_select(enum pane pane, const struct selection *selection);
struct pane_line pane_heading(enum pane pane, const struct selection *selection);
struct pane_line pane_format(enum pane pane, const struct selection *selection, const void *row);

/* By --include and --exclude. */
bool path_is_wanted(const struct options *options, const char *path);

/* Their ids, with commas between. */
void list_gaps(const struct ais_profile *profile, char *list, size_t size);
