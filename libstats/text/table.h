/* A table whose columns are as wide as they need to be, and no wider than the terminal. */
#pragma once

#include "text/page.h"

enum {
    TABLE_MOST_COLUMNS = 16,
};

enum heading_flags {
    NUMBER = 0,
    NAME = 1 << 0,     /* set to the left, and cut if the terminal is narrow */
    OPTIONAL = 1 << 1, /* left out if every cell is "" or "0" */
    LABEL = 1 << 2,    /* left out if every cell is "" */
};

struct heading {
    const char *title; /* NULL ends the list */
    unsigned flags;
};

struct table {
    struct page *page;
    const struct heading *headings;
    unsigned columns;
    size_t rows;
    const char **cells;
};

struct table table_begin(struct page *page, const struct heading *headings);

/* One string for each heading. They are copied. */
void table_row(struct table *table, ...);

void table_discard(struct table *table);

/* Writes and discards the rows, if there are any, under a page_heading() unless `title` is NULL. */
void table_end(struct table *table, const char *title, const char *note);
