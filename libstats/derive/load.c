/* Reading a saved profile. Tables and columns go by name; those of later releases are skipped. */
#include "analysis/seal.h"
#include "base/array.h"
#include "base/failure.h"
#include "derive/input.h"
#include "derive/saved.h"
#include "profile/column.h"
#include "profile/import.h"
#include "rprof/buckets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROW_OVERHEAD_BYTES = 32,  /* in the index and the map of ids */
    SKIPPED_NUMBER_BYTES = 2, /* of excess: it takes longer to read than a byte of text */
    ROW_HISTOGRAMS = SCHEMA_ROW_BYTES / sizeof(struct ais_histogram),
};

struct stored_column {
    enum encoding encoding;
    const struct column *column; /* NULL if it is skipped */
};

struct loader {
    struct input input;
    struct import import;
    uint64_t tables_seen;
    bool processes_have_ranks;
    bool has_long_text;
    uint16_t *depths; /* by frame, less one */
    struct stored_column columns[SAVED_COLUMNS];
    char text[SAVED_TEXT_BYTES + 1];
    uint64_t counts[ROW_HISTOGRAMS][RPROF_ALL_BUCKETS]; /* by the histogram's offset in its row */
};

static struct stored_column read_column(struct loader *loader, const struct schema *schema)
{
    struct input *input = &loader->input;

    input_text(input, loader->text, SAVED_NAME_BYTES);

    const struct column *column = schema ? schema_column(schema, loader->text) : NULL;
    uint64_t encoding = input_varint(input);
    if (!encoding || encoding > 'z' || !strchr("ustrh", (int)encoding))
        input_refuse(input, "a column has no known type");
    if (encoding == ENCODED_REFERENCE)
        input_text(input, loader->text, SAVED_NAME_BYTES);
    if (!column || column->rule == RULE_DERIVED)
        return (struct stored_column){encoding};
    if (encoding != encoding_of(column) ||
        (column->type == COLUMN_ID && schema_named(loader->text) != schema_of(column->refers_to)))
        input_refuse(input, "a column has the wrong type");
    loader->processes_have_ranks |= column == schema_column(schema_of(AIS_PROCESSES), "rank");
    return (struct stored_column){encoding, column};
}

static void read_histogram(struct loader *loader, const struct column *column, void *row)
{
    struct input *input = &loader->input;
    uint32_t first = input_at_most(input, RPROF_ALL_BUCKETS, "a histogram's first bucket");
    uint32_t length = input_at_most(input, RPROF_ALL_BUCKETS - first, "a histogram's length");
    uint64_t *counts =
        column ? loader->counts[column->offset / sizeof(struct ais_histogram)] : NULL;

    input_spend(input, length, sizeof *counts);
    input_waste(input, column ? 0 : length, SKIPPED_NUMBER_BYTES);
    for (uint32_t i = 0; i < length; i++) {
        uint64_t count = input_at_most(input, AIS_UNKNOWN - 1, "a histogram's count");

        if (counts)
            counts[i] = count;
    }
    if (column)
        *column_histogram(column, row) = (struct ais_histogram){first, length, counts};
}

static void store_number(struct loader *loader, const struct column *column, void *row,
                         uint64_t value)
{
    column_set(column, row, value);
    if (column_get(column, row) != value)
        input_refuse(&loader->input, "a number is too large for its column");
    if (column->limit && value >= column->limit && loader->input.status == AIS_OK)
        loader->input.status =
            fail(AIS_UNSUPPORTED, "has a value of '%s' that this release does not know; upgrade",
                 column->name);
}

/* The length of a text, if no run gives one so long; else 0. */
static size_t excess_of(const struct column *column, size_t length)
{
    if (length <= SAVED_USUAL_TEXT_BYTES)
        return 0;
    return length > SAVED_USUAL_COMMAND_BYTES || strcmp(column->name, "command") != 0 ? length : 0;
}

static const char *read_text(struct loader *loader, const struct column *column)
{
    size_t length = input_text(&loader->input, loader->text, SAVED_TEXT_BYTES);

    input_waste(&loader->input, 1, column ? excess_of(column, length) : length);
    if (!column)
        return NULL;
    loader->has_long_text |= excess_of(column, length) != 0;
    return profile_text(loader->import.profile, loader->text);
}

static void read_value(struct loader *loader, const struct stored_column *stored, void *row)
{
    const struct column *column = stored->column;
    uint64_t value;

    switch (stored->encoding) {
    case ENCODED_HISTOGRAM:
        read_histogram(loader, column, row);
        return;
    case ENCODED_TEXT:
        value = (uintptr_t)read_text(loader, column);
        break;
    case ENCODED_SIGNED:
        value = input_varint(&loader->input);
        value = value >> 1 ^ -(value & 1);
        break;
    default:
        value = input_varint(&loader->input) - (stored->encoding == ENCODED_COUNT);
    }
    if (column)
        store_number(loader, column, row, value);
}

static bool has_its_references(const struct loader *loader, const struct schema *schema,
                               const void *row)
{
    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type != COLUMN_ID || column->rule != RULE_KEY)
            continue;
        ais_id id = column_get(column, row);
        if (id ? !import_id(&loader->import, column->refers_to, id) : column->required)
            return false;
    }
    return true;
}

/* Formats that spell out every stack would take quadratic time on one long chain of frames. */
static void check_depth(struct loader *loader, ais_id id)
{
    const struct ais_frame *frame = ais_profile_row(loader->import.profile, AIS_FRAMES, id);

    if (!array_grow(&loader->depths, id - 1, sizeof *loader->depths)) {
        profile_out_of_memory(loader->import.profile);
        return;
    }
    loader->depths[id - 1] = frame->caller ? loader->depths[frame->caller - 1] + 1 : 1;
    if (loader->depths[id - 1] > SAVED_STACK_DEPTH)
        loader->input.status =
            fail(AIS_DAMAGED, "is past a limit: a stack has over %d frames", SAVED_STACK_DEPTH);
}

static void read_row(struct loader *loader, const struct schema *schema, size_t columns, void *row)
{
    struct input *input = &loader->input;
    uint64_t budget = input->budget;

    for (size_t i = 0; i < columns; i++)
        read_value(loader, &loader->columns[i], row);
    input_check_expansion(input);
    if (schema && !has_its_references(loader, schema, row))
        input_refuse(input, "a row refers to one that is not there");
    if (!schema || input->status != AIS_OK)
        return;

    ais_id count = ais_profile_count(loader->import.profile, schema->table);

    if (import_row(&loader->import, schema, row) <= count)
        input_waste(input, 1, ROW_OVERHEAD_BYTES + schema->row_bytes + budget - input->budget);
    else if (schema->table == AIS_FRAMES)
        check_depth(loader, count + 1);
}

static void read_table(struct loader *loader, const struct schema *schema)
{
    struct input *input = &loader->input;
    size_t columns = input_at_most(input, SAVED_COLUMNS, "a table's number of columns");
    size_t unknown = 0;
    struct any_row blank;
    struct any_row row;

    if (!columns)
        input_refuse(input, "a table has no columns");
    for (size_t i = 0; i < columns; i++) {
        loader->columns[i] = read_column(loader, schema);
        unknown += !loader->columns[i].column;
        for (size_t earlier = 0; loader->columns[i].column && earlier < i; earlier++)
            if (loader->columns[earlier].column == loader->columns[i].column)
                input_refuse(input, "a table has a column twice");
    }

    size_t row_bytes = schema ? schema->row_bytes : 0;
    uint64_t rows = input_varint(input);
    input_spend(input, rows, ROW_OVERHEAD_BYTES + (row_bytes > columns ? row_bytes : columns));
    input_waste(input, rows, unknown * SKIPPED_NUMBER_BYTES);
    if (schema)
        row_clear(schema, &blank);
    for (; rows && input->status == AIS_OK && profile_is_whole(loader->import.profile); rows--) {
        memcpy(&row, &blank, row_bytes);
        read_row(loader, schema, columns, &row);
    }
    if (!profile_is_whole(loader->import.profile))
        input->status = fail_errno(ENOMEM, "cannot be loaded");
}

static void read_tables(struct loader *loader)
{
    for (unsigned count = 0;; count++) {
        input_text(&loader->input, loader->text, SAVED_NAME_BYTES);
        if (!*loader->text)
            return;

        const struct schema *schema = schema_named(loader->text);
        uint64_t bit = schema ? UINT64_C(1) << schema->table : 0;
        if (count == SAVED_TABLES || (loader->tables_seen & bit))
            input_refuse(&loader->input, "it has a table twice, or too many");
        loader->tables_seen |= bit;
        read_table(loader, schema);
    }
}

/* Charges the excess of what a row refers to, and returns that plus the row's own. */
static uint64_t weigh_row(struct loader *loader, const struct schema *schema, ais_id id,
                          const uint64_t *excess, const size_t *starts)
{
    const void *row = ais_profile_row(loader->import.profile, schema->table, id);
    uint64_t own = 0, inherited = 0;

    for (const struct column *column = schema->columns; column->name; column++) {
        if (column->type == COLUMN_TEXT)
            own += excess_of(column, strlen(column_text(column, row)));
        else if (column->type == COLUMN_ID)
            inherited += excess[starts[column->refers_to] + column_get(column, row)];
    }
    input_waste(&loader->input, 1, inherited);
    return own + inherited;
}

/* A report shows a function's name for each of its lines and frames, and so on. */
static void check_long_texts(struct loader *loader)
{
    struct ais_profile *profile = loader->import.profile;
    size_t starts[AIS_TABLE_LIMIT + 1] = {0};

    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        starts[table + 1] = starts[table] + ais_profile_count(profile, table) + 1;

    uint64_t *excess = calloc(starts[AIS_TABLE_LIMIT], sizeof *excess);

    if (!excess)
        profile_out_of_memory(profile);
    for (const struct schema *const *schema = schemas_in_order(); excess && *schema; schema++) {
        ais_id count = ais_profile_count(profile, (*schema)->table);

        for (ais_id id = 1; id <= count && loader->input.status == AIS_OK; id++)
            excess[starts[(*schema)->table] + id] = weigh_row(loader, *schema, id, excess, starts);
    }
    free(excess);
}

/* In version 1.0, only the runs have ranks. */
static void take_ranks_from_runs(struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        struct ais_process *process = profile_edit(profile, AIS_PROCESSES, id);
        const struct ais_run *run = ais_profile_row(profile, AIS_RUNS, process->run);

        process->rank = run ? run->rank : -1;
    }
}

static enum ais_status load(int fd, const char *name, struct ais_profile **profile)
{
    /* Not calloc(): little of it is ever touched. */
    struct loader *loader = malloc(sizeof *loader);
    struct ais_profile *loaded = loader ? profile_new() : NULL;

    *profile = NULL;
    if (!loaded) {
        free(loader);
        return fail_errno(ENOMEM, "%s cannot be loaded", name);
    }
    loader->import = (struct import){loaded};
    loader->tables_seen = 0;
    loader->processes_have_ranks = false;
    loader->has_long_text = false;
    loader->depths = NULL;
    input_open(&loader->input, fd);
    read_tables(loader);
    import_finish(&loader->import);
    if (!loader->processes_have_ranks)
        take_ranks_from_runs(loaded);
    free(loader->depths);
    if (loader->has_long_text)
        check_long_texts(loader);

    enum ais_status status = input_close(&loader->input);
    free(loader);
    if (status == AIS_OK)
        return profile_deliver(loaded, profile);
    ais_profile_free(loaded);
    return fail(status, "%s %s", name, ais_error_message());
}

enum ais_status ais_profile_load_fd(int fd, struct ais_profile **profile)
{
    return load(fd, "the saved profile", profile);
}

enum ais_status ais_profile_load(const char *path, struct ais_profile **profile)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    *profile = NULL;
    if (fd < 0)
        return fail_errno(errno, "cannot open %s", path);

    enum ais_status status = load(fd, path, profile);
    close(fd);
    return status;
}
