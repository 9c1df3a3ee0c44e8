/* Walking the tables that have a place in time, for the formats that draw them. */
#pragma once

#include "base/buffer.h"
#include "profile/schema.h"
#include "view/view.h"

/* From one point of a series to its next. */
struct step {
    ais_id process;
    const void *before; /* NULL stands for the process's start, when all counts were 0 */
    const void *row;
    uint64_t start_ns; /* equal to the end if nothing is known of the time before */
    uint64_t end_ns;
    bool is_last;
};

/* `place` is in the view's listing of a table that has a schema_instant(). */
struct step timeline_step(const struct view *view, const struct schema *schema, ais_id place);

/* Whether a column of a timeline is one to draw, and whether it is a level rather than a count. */
bool timeline_is_drawn(const struct column *column);
bool timeline_is_level(const struct column *column);

/* A level at the step's end, or how much a count grew. False if that is not known. */
bool timeline_value(const struct step *step, const struct column *column, double *value);

/* The row's process, or 0. */
ais_id timeline_process(const struct schema *schema, const void *row);

/*
 * Adds words that tell the row's series or lane from the others of its process: the texts of its
 * key other than `left_out`, and the names of the rows that its key refers to.
 */
void timeline_add_title(struct buffer *title, const struct view *view, const struct schema *schema,
                        const void *row, const struct column *left_out);
