/* A gzipped perftools.profiles.Profile. Each line of code is one location and one function. */
#include "base/buffer.h"
#include "base/counts.h"
#include "base/pool.h"
#include "base/varint.h"
#include "export/export.h"
#include "profile/samples.h"
#include "view/fields.h"
#include "view/naming.h"

#include <ais-stats/gpu.h>

#include <errno.h>
#include <stdio.h>

/* The field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINE_FRAMES = 10,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    COMMENT_ROWS = 100, /* of each table */
};

struct pprof {
    struct output *output;
    const struct view *view;
    struct pool strings; /* the table's first, "", is not here */
    struct buffer message;
    struct buffer inner;
    struct buffer text;
    ais_id last_location; /* those past the profile's own are made up here */
    unsigned kinds;       /* of sample, that have a type */
    bool has_gpu;
};

static void put_varint(struct buffer *message, uint64_t value)
{
    unsigned char bytes[VARINT_BYTES];

    buffer_add(message, bytes, varint_encode(bytes, value));
}

static void put_number(struct buffer *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3 | WIRE_VARINT);
    put_varint(message, value);
}

/* Moves `inner` into `message`. */
static void put_inner(struct pprof *pprof, unsigned field)
{
    put_varint(&pprof->message, field << 3 | WIRE_BYTES);
    put_varint(&pprof->message, pprof->inner.length);
    buffer_add(&pprof->message, pprof->inner.bytes, pprof->inner.length);
    buffer_clear(&pprof->inner);
}

static void write_bytes(struct pprof *pprof, unsigned field, const char *bytes, size_t length)
{
    output_varint(pprof->output, field << 3 | WIRE_BYTES);
    output_varint(pprof->output, length);
    output_bytes(pprof->output, bytes, length);
}

static void write_message(struct pprof *pprof, unsigned field)
{
    write_bytes(pprof, field, buffer_text(&pprof->message), pprof->message.length);
    buffer_clear(&pprof->message);
}

static void write_number(struct pprof *pprof, unsigned field, uint64_t value)
{
    output_varint(pprof->output, field << 3 | WIRE_VARINT);
    output_varint(pprof->output, value);
}

/* pprof prints its strings to the terminal as they are. */
static uint32_t string(struct pprof *pprof, const char *text)
{
    if (!*text)
        return 0;
    buffer_add_printable(buffer_clear(&pprof->text), text, "");

    uint32_t number = pool_add(&pprof->strings, buffer_text(&pprof->text));
    if (!number)
        output_fail(pprof->output, ENOMEM);
    return number;
}

static void write_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    put_number(&pprof->message, TYPE_NAME, string(pprof, name));
    put_number(&pprof->message, TYPE_UNIT, string(pprof, unit));
    write_message(pprof, PROFILE_SAMPLE_TYPE);
}

/* One mapping, marked as symbolized, keeps pprof from looking for the binaries. */
static void write_mapping(struct pprof *pprof)
{
    const struct view *view = pprof->view;

    put_number(&pprof->message, MAPPING_ID, 1);
    if (view_count(view, AIS_PROCESSES))
        put_number(&pprof->message, MAPPING_FILE,
                   string(pprof, program_of(view_row(view, AIS_PROCESSES, 0))));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        put_number(&pprof->message, field, true);
    write_message(pprof, PROFILE_MAPPING);
}

static ais_id write_location(struct pprof *pprof, const char *name, const char *source,
                             uint32_t line)
{
    ais_id id = ++pprof->last_location;

    put_number(&pprof->message, FUNCTION_ID, id);
    put_number(&pprof->message, FUNCTION_NAME, string(pprof, name));
    put_number(&pprof->message, FUNCTION_FILE, string(pprof, source));
    write_message(pprof, PROFILE_FUNCTION);

    put_number(&pprof->message, LOCATION_ID, id);
    put_number(&pprof->message, LOCATION_MAPPING, 1);
    put_number(&pprof->inner, LINE_FUNCTION, id);
    put_number(&pprof->inner, LINE_NUMBER, line);
    put_inner(pprof, LOCATION_LINE);
    write_message(pprof, PROFILE_LOCATION);
    return id;
}

static void put_label(struct pprof *pprof, const char *key, const char *text)
{
    put_number(&pprof->inner, LABEL_KEY, string(pprof, key));
    put_number(&pprof->inner, LABEL_TEXT, string(pprof, text));
    put_inner(pprof, SAMPLE_LABEL);
}

/* Scripts choose a type by its index, so the GPU's stays third. */
static bool gpu_follows(const struct pprof *pprof, enum sample_kind kind)
{
    return pprof->has_gpu && kind == SAMPLE_IO;
}

/* Ends a sample whose locations are in `inner`. */
static void put_values(struct pprof *pprof, const struct ais_sample *sample, uint64_t gpu_ns)
{
    put_inner(pprof, SAMPLE_LOCATION);
    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        if (pprof->kinds >> kind & 1)
            put_varint(&pprof->inner, sample_weight(sample, 1U << kind));
        if (gpu_follows(pprof, kind))
            put_varint(&pprof->inner, count_or_zero(gpu_ns));
    }
    put_inner(pprof, SAMPLE_VALUE);
}

static void write_sample(struct pprof *pprof, const struct ais_sample *sample, ais_id nowhere)
{
    const struct ais_profile *profile = pprof->view->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, sample->process);
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, sample->file);
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, sample->stack);
    char pid[16];

    if (!frame)
        put_varint(&pprof->inner, nowhere);
    for (; frame; frame = ais_profile_row(profile, AIS_FRAMES, frame->caller))
        put_varint(&pprof->inner, frame->location ? frame->location : nowhere);
    put_values(pprof, sample, 0);

    snprintf(pid, sizeof pid, "%d", process ? process->pid : -1);
    put_label(pprof, "pid", pid);
    put_label(pprof, "program", program_of(process));
    if (process && process->rank >= 0) {
        char rank[16];

        snprintf(rank, sizeof rank, "%d", process->rank);
        put_label(pprof, "rank", rank);
    }
    if (sample->op)
        put_label(pprof, "op", ais_op_name(sample->op));
    if (sample->cause)
        put_label(pprof, "cause", ais_time_cause_name(sample->cause));
    if (*sample->object)
        put_label(pprof, "object", sample->object);
    if (file)
        put_label(pprof, "path", file->path);
    write_message(pprof, PROFILE_SAMPLE);
}

static void write_kernel(struct pprof *pprof, const struct ais_gpu_kernel *kernel)
{
    const struct ais_gpu *gpu = ais_profile_row(pprof->view->profile, AIS_GPUS, kernel->gpu);
    ais_id location = write_location(pprof, kernel->name, "", 0);

    put_varint(&pprof->inner, location);
    put_values(pprof, &(struct ais_sample){0}, kernel->time_ns);
    if (gpu)
        put_label(pprof, "gpu", gpu->name);
    write_message(pprof, PROFILE_SAMPLE);
}

static void add_field(struct buffer *comment, const struct field *field)
{
    if (field->type == FIELD_NULL || field->type == FIELD_STACK)
        return;
    buffer_add_text(comment, " ");
    buffer_add_text(comment, field->name);
    buffer_add_text(comment, field->type == FIELD_HISTOGRAM ? ".p50=" : "=");
    if (field->type == FIELD_TEXT)
        buffer_add_text(comment, field->text);
    else if (field->type == FIELD_HISTOGRAM)
        buffer_add_number(comment, ais_histogram_quantile(field->histogram, 0.5), true);
    else
        buffer_add_number(comment, field->number, field->type == FIELD_SIGNED);
}

/* pprof shows a comment above every report, unless it begins with #: then only with -comments. */
static void write_comments(struct pprof *pprof, const struct schema *schema)
{
    struct buffer *comment = &pprof->message;
    struct fields fields;

    for (ais_id i = 0; i < view_top(pprof->view, schema->table, COMMENT_ROWS); i++) {
        fields_of_row(&fields, pprof->view, schema, pprof->view->tables[schema->table].ids[i]);
        buffer_add_text(comment, schema->table == AIS_GAPS ? "" : "#");
        buffer_add_text(comment, schema->name);
        buffer_add_text(comment, ":");
        for (size_t field = 0; field < fields.count; field++)
            add_field(comment, &fields.at[field]);
        write_number(pprof, PROFILE_COMMENT, string(pprof, buffer_text(comment)));
        buffer_clear(comment);
    }
}

static void write_stacks(struct pprof *pprof)
{
    const struct view *view = pprof->view;

    for (ais_id id = 1; id <= ais_profile_count(view->profile, AIS_LOCATIONS); id++) {
        const struct ais_location *location = ais_profile_row(view->profile, AIS_LOCATIONS, id);

        write_location(pprof, function_at(view->profile, id)->name, location->source,
                       location->line);
    }

    ais_id nowhere = write_location(pprof, "[no stack]", "", 0);
    for (ais_id i = 0; i < view_count(view, AIS_SAMPLES) && !pprof->output->error; i++)
        write_sample(pprof, view_row(view, AIS_SAMPLES, i), nowhere);
    for (ais_id i = 0; i < view_count(view, AIS_GPU_KERNELS); i++)
        write_kernel(pprof, view_row(view, AIS_GPU_KERNELS, i));
}

void pprof_write(struct output *output, const struct view *view)
{
    struct pprof pprof = {output, view, .has_gpu = view_count(view, AIS_GPU_KERNELS) != 0};

    pprof.kinds = SAMPLES_OF_WORK | profile_sample_kinds(view->profile);
    output_compress(output);
    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        if (pprof.kinds >> kind & 1)
            write_sample_type(&pprof, sample_kinds[kind].name, sample_kinds[kind].unit);
        if (gpu_follows(&pprof, kind))
            write_sample_type(&pprof, "gpu", "nanoseconds");
    }
    write_number(&pprof, PROFILE_DEFAULT_TYPE, string(&pprof, "cpu"));
    write_number(&pprof, PROFILE_TIME, view->totals->start_ns);
    write_number(&pprof, PROFILE_DURATION, view->totals->elapsed_ns);
    write_mapping(&pprof);
    write_stacks(&pprof);
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        if (table == AIS_GAPS || table == AIS_FINDINGS || table_is_summary(table))
            write_comments(&pprof, schema_of(table));

    write_bytes(&pprof, PROFILE_STRING, "", 0);
    for (uint32_t number = 1; number <= pprof.strings.count; number++) {
        const char *text = pool_string(&pprof.strings, number);

        write_bytes(&pprof, PROFILE_STRING, text, strlen(text));
    }
    pool_free(&pprof.strings);
    if (buffer_free(&pprof.message) + buffer_free(&pprof.inner) + buffer_free(&pprof.text) < 3)
        output_fail(output, ENOMEM);
}
