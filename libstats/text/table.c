#include "text/table.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    GUTTER = 2,
    NARROWEST_NAME = 10,
    WIDEST_INNER_NAME = 72, /* one C++ name must not push the columns after it out of sight */
};

struct table table_begin(struct page *page, const struct heading *headings)
{
    struct table table = {page, headings};

    while (table.columns < TABLE_MOST_COLUMNS && headings[table.columns].title)
        table.columns++;
    return table;
}

void table_row(struct table *table, ...)
{
    size_t used = table->rows * table->columns;
    const char **cells = reallocarray(table->cells, used + table->columns, sizeof(*cells));
    va_list arguments;

    if (!cells) {
        output_fail(table->page->output, ENOMEM);
        return;
    }
    va_start(arguments, table);
    for (unsigned column = 0; column < table->columns; column++)
        cells[used + column] = page_format(table->page, "%s", va_arg(arguments, const char *));
    va_end(arguments);
    table->cells = cells;
    table->rows++;
}

void table_discard(struct table *table)
{
    free(table->cells);
    table->cells = NULL;
    table->rows = 0;
}

static unsigned width_of(const char *text)
{
    char safe[4 * 4096];

    return ais_printable(safe, sizeof(safe), text, 0);
}

static bool is_nothing(const char *cell)
{
    return !*cell || strcmp(cell, "0") == 0 || strcmp(cell, "?") == 0;
}

/* 0 for a column that is left out. */
static unsigned natural_width(const struct table *table, unsigned column)
{
    const struct heading *heading = &table->headings[column];
    unsigned widest = strlen(heading->title);
    bool needed = !(heading->flags & (OPTIONAL | LABEL));

    for (size_t row = 0; row < table->rows; row++) {
        const char *cell = table->cells[row * table->columns + column];
        unsigned width = width_of(cell);

        needed |= heading->flags & LABEL ? *cell != '\0' : !is_nothing(cell);
        widest = width > widest ? width : widest;
    }
    if (column + 1 < table->columns && widest > WIDEST_INNER_NAME)
        widest = WIDEST_INNER_NAME;
    return needed ? widest : 0;
}

static void narrow_names(const struct table *table, unsigned *widths, unsigned room)
{
    unsigned total = 0;

    for (unsigned column = 0; column < table->columns; column++)
        total += widths[column] ? GUTTER + widths[column] : 0;
    for (; total > room; total--) {
        unsigned *widest = NULL;

        for (unsigned column = 0; column < table->columns; column++) {
            if (table->headings[column].flags & NAME &&
                widths[column] > (widest ? *widest : NARROWEST_NAME))
                widest = &widths[column];
        }
        if (!widest)
            return;
        --*widest;
    }
}

/* Padding is written only when something follows it. */
static void write_row(const struct table *table, const unsigned *widths, const char *const *cells)
{
    unsigned padding = 0;

    for (unsigned column = 0; column < table->columns; column++) {
        const char *cell = cells ? cells[column] : table->headings[column].title;
        unsigned room = widths[column];

        if (!room || !*cell) {
            padding += room ? GUTTER + room : 0;
            continue;
        }

        unsigned width = width_of(cell);
        unsigned before = table->headings[column].flags & NAME || width > room ? 0 : room - width;
        enum style style = !cells || is_nothing(cell) ? DIM : PLAIN;

        page_spaces(table->page, padding + GUTTER + before);
        padding = room - before - page_write(table->page, style, cell, room);
    }
    output_char(table->page->output, '\n');
}

void table_end(struct table *table, const char *title, const char *note)
{
    unsigned widths[TABLE_MOST_COLUMNS] = {0}, room = table->page->view->options.columns;

    if (!table->rows)
        return;
    for (unsigned column = 0; column < table->columns; column++)
        widths[column] = natural_width(table, column);
    if (room)
        narrow_names(table, widths, room);
    if (title)
        page_heading(table->page, title, note);
    write_row(table, widths, NULL);
    for (size_t row = 0; row < table->rows; row++)
        write_row(table, widths, &table->cells[row * table->columns]);
    table_discard(table);
}
