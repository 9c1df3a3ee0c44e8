/* Writing a saved profile. What sealing derives is left for the reader to derive again. */
#include "base/varint.h"
#include "derive/saved.h"
#include "export/export.h"
#include "profile/column.h"

static void write_text(struct output *output, const char *text)
{
    size_t length = strnlen(text, SAVED_TEXT_BYTES);

    output_varint(output, length);
    output_bytes(output, text, length);
}

static void write_histogram(struct output *output, const struct ais_histogram *histogram)
{
    output_varint(output, histogram->first);
    output_varint(output, histogram->length);
    for (uint32_t i = 0; i < histogram->length; i++)
        output_varint(output, histogram->counts[i]);
}

static void write_value(struct output *output, const struct column *column, const void *row)
{
    enum encoding encoding = encoding_of(column);

    if (encoding == ENCODED_HISTOGRAM) {
        write_histogram(output, column_histogram(column, row));
        return;
    }

    uint64_t value = column_get(column, row);
    if (encoding == ENCODED_TEXT)
        write_text(output, column_text(column, row));
    else if (encoding == ENCODED_SIGNED)
        output_varint(output, value << 1 ^ -(value >> 63));
    else
        output_varint(output, encoding == ENCODED_COUNT ? value + 1 : value);
}

static void write_columns(struct output *output, const struct schema *schema)
{
    size_t count = 0;

    for (const struct column *column = schema->columns; column->name; column++)
        count += column->rule != RULE_DERIVED;
    output_varint(output, count);
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->rule == RULE_DERIVED)
            continue;
        write_text(output, column->name);
        output_char(output, encoding_of(column));
        if (column->type == COLUMN_ID)
            write_text(output, schema_of(column->refers_to)->name);
    }
}

static void write_table(struct output *output, const struct ais_profile *profile,
                        const struct schema *schema)
{
    ais_id count = ais_profile_count(profile, schema->table);
    ais_id saved = count;

    for (ais_id id = 1; schema->derived && id <= count; id++)
        saved -= schema->derived(ais_profile_row(profile, schema->table, id));
    if (!saved)
        return;
    write_text(output, schema->name);
    write_columns(output, schema);
    output_varint(output, saved);
    for (ais_id id = 1; id <= count && !output->error; id++) {
        const void *row = ais_profile_row(profile, schema->table, id);

        if (schema->derived && schema->derived(row))
            continue;
        for (const struct column *column = schema->columns; column->name; column++)
            if (column->rule != RULE_DERIVED)
                write_value(output, column, row);
    }
}

void rprof_write(struct output *output, const struct view *view)
{
    char header[SAVED_HEADER_BYTES] = AIS_PROFILE_MAGIC;

    header[8] = SAVED_MAJOR;
    header[10] = SAVED_MINOR;
    output_bytes(output, header, sizeof header);
    output_compress(output);
    for (const struct schema *const *schema = schemas_in_order(); *schema; schema++)
        write_table(output, view->profile, *schema);
    write_text(output, "");
}
