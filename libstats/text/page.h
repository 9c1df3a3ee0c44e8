/* The text report's paper: paragraphs and tables. All text is made safe for a terminal here. */
#pragma once

#include <ais-stats/words.h>

#include "analysis/survey.h"
#include "base/buffer.h"
#include "base/counts.h"
#include "base/output.h"
#include "view/view.h"

struct page {
    struct output *output;
    const struct view *view;
    const struct ais_profile *profile;
    const struct ais_totals *totals;
    struct survey survey;
    struct kept_text *kept;
    unsigned most_rows; /* of the section being written, if it has to give way; else 0 */
};

enum style {
    PLAIN,
    BOLD,
    DIM,
    WARNING,
};

#define PRINTS(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* A string that lasts until page_close(). */
const char *page_format(struct page *page, const char *format, ...) PRINTS(2);
void page_close(struct page *page);

/* "1 sample", "1,204 samples". */
const char *page_counted(struct page *page, uint64_t count, const char *noun);

/* A percentage within a sentence, where nothing is "0%". */
const char *page_share(struct page *page, uint64_t part, uint64_t whole);

/* A time from the run's start, to the millisecond however late, as --from and --to take it. */
const char *page_instant(struct page *page, uint64_t time_ns);

/* A blank line and a title. `note` may be NULL. */
void page_heading(struct page *page, const char *title, const char *note);

/* Wraps at the terminal's width. The lines after the first are indented by `hanging`. */
void page_paragraph(struct page *page, enum style style, unsigned hanging, const char *format, ...)
    PRINTS(4);

/* A paragraph of what `describe` has to say, if anything. */
void page_sentences(struct page *page, enum style style, const char *indent,
                    void (*describe)(struct buffer *text, const struct view *view));

/* "3", or "" for a process that needs no such label. */
const char *page_rank(struct page *page, const struct ais_process *process);

/* For table.c. Returns the width that the text took. */
unsigned page_write(struct page *page, enum style style, const char *text, unsigned columns);
void page_spaces(struct page *page, unsigned count);

/* How many rows a table shows: --top, or else `usual`, or fewer if the screen is full. */
unsigned page_rows(const struct page *page, unsigned usual);

/* The same, but no more than a table of the profile has. */
ais_id page_top(const struct page *page, unsigned table, unsigned usual);

/* "5 of 1,204", or NULL if all are shown. */
const char *page_shown(struct page *page, uint64_t shown, uint64_t all);
