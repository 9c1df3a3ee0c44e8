/* CSV: one rectangle for all tables. The first column names a row's table, and they share the rest.
 */
#include "base/buffer.h"
#include "base/pool.h"
#include "export/export.h"
#include "view/fields.h"
#include "view/naming.h"

#include <errno.h>
#include <stdlib.h>

/* A histogram takes this many cells. */
enum {
    SUMMARY_CELLS = 3
};

/* What fills one column in the rows of one table. */
struct cell {
    uint8_t field; /* plus one; 0 leaves the cell empty */
    uint8_t part;  /* of a histogram */
};

struct sheet {
    struct output *output;
    const struct view *view;
    struct pool headings;
    struct cell *cells; /* by heading; NULL until all are known */
    struct buffer scratch;
    struct fields fields;
};

static const char *const summary_suffixes[SUMMARY_CELLS] = {"_count", "_p50", "_p99"};

/* Stacks are for the formats that can draw them. */
static bool is_included(const struct view *view, unsigned table)
{
    return view_count(view, table) && table != AIS_FRAMES && table != AIS_SAMPLES;
}

static uint32_t heading_of(struct sheet *sheet, const char *name, const char *suffix)
{
    struct buffer *heading = buffer_clear(&sheet->scratch);

    for (; *name; name++)
        buffer_add(heading, *name == '.' ? "_" : name, 1);
    buffer_add_text(heading, suffix);

    uint32_t number = pool_add(&sheet->headings, buffer_text(heading));
    if (!number)
        output_fail(sheet->output, ENOMEM);
    return number;
}

static void take_row(struct sheet *sheet, const struct schema *schema, ais_id id, bool is_numbered)
{
    struct fields *fields = &sheet->fields;

    fields_of_row(fields, sheet->view, schema, id);
    if (is_numbered && fields->count < ROW_FIELDS)
        fields->at[fields->count++] = (struct field){"id", .type = FIELD_UNSIGNED, .number = id};
}

/* Adds the table's headings, and says in `cells` where its fields go. */
static void lay_out(struct sheet *sheet, const struct schema *schema)
{
    ais_id first = schema == &totals_schema ? 0 : sheet->view->tables[schema->table].ids[0];

    take_row(sheet, schema, first, table_is_numbered(schema->table));
    for (size_t i = 0; i < sheet->fields.count; i++) {
        const struct field *field = &sheet->fields.at[i];
        bool is_histogram = field->type == FIELD_HISTOGRAM;

        for (unsigned part = 0; part < (is_histogram ? SUMMARY_CELLS : 1); part++) {
            uint32_t heading =
                heading_of(sheet, field->name, is_histogram ? summary_suffixes[part] : "");

            if (sheet->cells)
                sheet->cells[heading] = (struct cell){i + 1, part};
        }
    }
}

static void write_text(struct sheet *sheet, const char *text)
{
    struct buffer *cell = buffer_clear(&sheet->scratch);
    char first = text[strspn(text, " \t\n")];

    /* A spreadsheet would run these as formulas. */
    if (first && strchr("=+-@", first))
        buffer_add_text(cell, "'");
    buffer_add_printable(cell, text, "\n");
    text = buffer_text(cell);
    if (!strpbrk(text, "\",;\n")) {
        output_text(sheet->output, text);
        return;
    }
    output_char(sheet->output, '"');
    for (; *text; text++)
        output_bytes(sheet->output, (char[]){*text, '"'}, *text == '"' ? 2 : 1);
    output_char(sheet->output, '"');
}

static void write_innermost(struct sheet *sheet, ais_id stack)
{
    const struct ais_profile *profile = sheet->view->profile;
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);

    if (frame)
        write_text(sheet, function_at(profile, frame->location)->name);
}

static void write_cell(struct sheet *sheet, const struct field *field, unsigned part)
{
    uint64_t summary;

    switch (field->type) {
    case FIELD_NULL:
        break;
    case FIELD_UNSIGNED:
        output_unsigned(sheet->output, field->number);
        break;
    case FIELD_SIGNED:
        output_signed(sheet->output, (int64_t)field->number);
        break;
    case FIELD_BOOL:
        output_text(sheet->output, field->number ? "true" : "false");
        break;
    case FIELD_TEXT:
        write_text(sheet, field->text);
        break;
    case FIELD_STACK:
        write_innermost(sheet, field->number);
        break;
    case FIELD_HISTOGRAM:
        summary = part ? ais_histogram_quantile(field->histogram, part == 1 ? 0.5 : 0.99)
                       : ais_histogram_count(field->histogram);
        if (summary != AIS_UNKNOWN)
            output_unsigned(sheet->output, summary);
    }
}

static void write_table(struct sheet *sheet, const struct schema *schema)
{
    const struct listing totals = {&(ais_id){0}, 1};
    const struct listing *rows =
        schema == &totals_schema ? &totals : &sheet->view->tables[schema->table];
    bool is_numbered = table_is_numbered(schema->table);
    uint32_t columns = sheet->headings.count;

    memset(sheet->cells, 0, (columns + 1) * sizeof *sheet->cells);
    lay_out(sheet, schema);
    for (ais_id i = 0; i < rows->count && !sheet->output->error; i++) {
        if (rows != &totals)
            view_prefetch(sheet->view, schema->table, i);
        take_row(sheet, schema, rows->ids[i], is_numbered);
        output_text(sheet->output, schema->name);
        for (const struct cell *cell = sheet->cells + 1; cell <= sheet->cells + columns; cell++) {
            output_char(sheet->output, ',');
            if (cell->field)
                write_cell(sheet, &sheet->fields.at[cell->field - 1], cell->part);
        }
        output_char(sheet->output, '\n');
    }
}

void csv_write(struct output *output, const struct view *view)
{
    struct sheet sheet = {output, view};

    /* Files are what a spreadsheet is opened for, so their columns come first. */
    if (is_included(view, AIS_FILES))
        lay_out(&sheet, schema_of(AIS_FILES));
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (is_included(view, table))
            lay_out(&sheet, schema_of(table));
    lay_out(&sheet, &totals_schema);

    output_text(output, "table");
    for (uint32_t heading = 1; heading <= sheet.headings.count; heading++)
        output_format(output, ",%s", pool_string(&sheet.headings, heading));
    output_char(output, '\n');

    sheet.cells = output->error ? NULL : calloc(sheet.headings.count + 1, sizeof *sheet.cells);
    if (sheet.cells)
        write_table(&sheet, &totals_schema);
    for (unsigned table = 0; sheet.cells && table < AIS_TABLE_LIMIT; table++)
        if (is_included(view, table))
            write_table(&sheet, schema_of(table));
    if (!buffer_free(&sheet.scratch) || !sheet.cells)
        output_fail(output, ENOMEM);
    free(sheet.cells);
    pool_free(&sheet.headings);
}
