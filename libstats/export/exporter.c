#include <ais-stats/exporter.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/words.h>

#include "base/clocks.h"
#include "base/failure.h"
#include "export/collectors.h"
#include "export/export.h"
#include "view/series.h"

#define OVERFLOW_LABEL "(other)"

/* Prometheus has long forgotten a series that has been gone for this long. */
#define IDLE_BEFORE_REUSE_NS (3600 * SECOND)

struct label_value {
    char label[128];
    uint64_t seen_ns;
    int64_t sums[MAX_SERIES];
    int64_t shown[MAX_SERIES]; /* a counter's sum dips if a segment becomes unreadable */
};

struct label_values {
    struct label_value *values; /* with room for one more than the limit, for the overflow */
    size_t count;
};

struct ais_exporter {
    struct ais_profile *before;   /* the processes that were running at the last update */
    struct label_values labels[]; /* one for each collector */
};

enum ais_status ais_exporter_open(struct ais_exporter **result)
{
    if (!result)
        return fail(AIS_INVALID_ARGUMENT, "ais_exporter_open needs a place for its result");

    struct ais_exporter *exporter =
        calloc(1, sizeof(*exporter) + collector_count * sizeof(struct label_values));

    for (size_t i = 0; exporter && i < collector_count; i++) {
        exporter->labels[i].values =
            calloc(collectors[i].max_labels + 1, sizeof(struct label_value));
        if (!exporter->labels[i].values) {
            ais_exporter_close(exporter);
            exporter = NULL;
        }
    }
    *result = exporter;
    return exporter ? AIS_OK : fail_errno(ENOMEM, "cannot open an exporter");
}

void ais_exporter_close(struct ais_exporter *exporter)
{
    for (size_t i = 0; exporter && i < collector_count; i++)
        free(exporter->labels[i].values);
    if (exporter)
        ais_profile_free(exporter->before);
    free(exporter);
}

static struct label_value *label_value_for(const struct collector *collector,
                                           struct label_values *known, const char *name)
{
    struct label_value *idlest = known->values, opened = {.seen_ns = now_on(CLOCK_MONOTONIC)};

    ais_printable(opened.label, sizeof(opened.label), *name ? name : "(unknown)", 0);
    for (struct label_value *slot = known->values; slot < known->values + known->count; slot++) {
        if (strcmp(slot->label, opened.label) == 0) {
            slot->seen_ns = opened.seen_ns;
            return slot;
        }
        idlest = slot->seen_ns < idlest->seen_ns ? slot : idlest;
    }
    struct label_value *slot = &known->values[collector->max_labels];
    if (known->count < collector->max_labels) {
        slot = &known->values[known->count++];
    } else if (idlest != slot && opened.seen_ns - idlest->seen_ns > IDLE_BEFORE_REUSE_NS) {
        slot = idlest;
    } else {
        known->count = collector->max_labels + 1;
        snprintf(slot->label, sizeof(slot->label), OVERFLOW_LABEL);
        slot->seen_ns = opened.seen_ns;
        return slot;
    }
    *slot = opened;
    return slot;
}

static bool is_histogram(const struct series_spec *series)
{
    return series->kind >= LATENCY_BUCKET;
}

static bool is_counter(const struct series_spec *series)
{
    return series->kind == COUNTER || series->kind == SECONDS_COUNTER || is_histogram(series);
}

static int64_t value_of(const struct series_spec *series, const struct ais_profile *profile,
                        const void *row)
{
    const struct ais_distribution *calls = row;
    uint64_t value = 1;

    if (series->kind == LATENCY_BUCKET)
        value = prometheus_count_up_to(&calls->latency, series->field);
    else if (series->kind == LATENCY_COUNT)
        value = ais_histogram_count(&calls->latency);
    else if (series->kind == LATENCY_SUM)
        value = prometheus_calls_behind(profile, calls).time_ns;
    else if (series->kind != ROW_GAUGE)
        memcpy(&value, (const char *)row + series->field, sizeof(value));
    return value > INT64_MAX ? 0 : (int64_t)value;
}

enum row_source {
    RUNNING_NOW,
    ENDED_SINCE,
    RUNNING_BEFORE, /* and so counted already */
};

static void add_row(const struct collector *collector, struct label_value *slot,
                    const struct ais_profile *profile, const void *row, enum row_source kind)
{
    for (size_t i = 0; i < MAX_SERIES && collector->series[i].metric; i++) {
        const struct series_spec *series = &collector->series[i];
        int64_t value = value_of(series, profile, row), *sum = &slot->sums[i];

        if (is_counter(series))
            __builtin_add_overflow(*sum, kind == RUNNING_BEFORE ? -value : value, sum);
        else if (kind == RUNNING_NOW && series->kind != LONGEST_GAUGE)
            __builtin_add_overflow(*sum, value, sum);
        else if (kind == RUNNING_NOW && value > *sum)
            *sum = value;
    }
}

static const void *same_process(const struct ais_profile *profile, const struct ais_process *like)
{
    for (ais_id id = 1; profile && id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        if (process->key == like->key)
            return process;
    }
    return NULL;
}

/* An exec changes a process's label, so its earlier counts are taken off under the new one. */
static void add_table(struct ais_exporter *exporter, size_t index,
                      const struct ais_profile *profile, enum row_source kind)
{
    const struct collector *collector = &collectors[index];
    bool by_process = collector->table == AIS_PROCESSES;

    if (!profile || (by_process && kind == RUNNING_BEFORE))
        return;
    for (ais_id id = 1; id <= ais_profile_count(profile, collector->table); id++) {
        const void *row = ais_profile_row(profile, collector->table, id);
        const void *before = by_process ? same_process(exporter->before, row) : NULL;
        const char *label = collector->label_of(profile, row);

        if (!label)
            continue;

        struct label_value *slot = label_value_for(collector, &exporter->labels[index], label);

        add_row(collector, slot, profile, row, kind);
        if (before)
            add_row(collector, slot, exporter->before, before, RUNNING_BEFORE);
    }
}

static void publish(const struct collector *collector, struct label_values *known)
{
    for (struct label_value *slot = known->values; slot < known->values + known->count; slot++) {
        for (size_t i = 0; i < MAX_SERIES && collector->series[i].metric; i++) {
            bool counter = is_counter(&collector->series[i]);

            if (!counter || slot->sums[i] > slot->shown[i])
                slot->shown[i] = slot->sums[i];
            if (!counter)
                slot->sums[i] = 0;
        }
    }
}

enum ais_status ais_exporter_update(struct ais_exporter *exporter, struct ais_target *target)
{
    struct ais_profile *running, *ended;

    if (!exporter)
        return fail(AIS_INVALID_ARGUMENT, "there is no exporter to update");

    enum ais_status status = ais_target_drain(target, &running, &ended);

    if (status != AIS_OK)
        return status;
    for (size_t i = 0; i < collector_count; i++) {
        add_table(exporter, i, exporter->before, RUNNING_BEFORE);
        add_table(exporter, i, running, RUNNING_NOW);
        add_table(exporter, i, ended, ENDED_SINCE);
        publish(&collectors[i], &exporter->labels[i]);
    }
    ais_profile_free(ended);
    ais_profile_free(exporter->before);
    exporter->before = running;
    return AIS_OK;
}

static void write_series(struct output *output, struct buffer *labels,
                         const struct collector *collector, size_t index,
                         const struct label_values *known)
{
    const struct series_spec *series = &collector->series[index];
    const char *type = is_counter(series) ? "counter" : "gauge";
    const char *suffix = series->kind == LATENCY_COUNT ? "_count"
                         : series->kind == LATENCY_SUM ? "_sum"
                                                       : "";

    if (series->help)
        prometheus_describe(output, series->metric, is_histogram(series) ? "histogram" : type,
                            series->help);
    for (size_t i = 0; i < known->count; i++) {
        int64_t value = known->values[i].shown[index];

        labels_add(buffer_clear(labels), "", collector->label, known->values[i].label);
        labels_append(labels, series->labels);
        if (series->kind == LATENCY_BUCKET)
            prometheus_begin_bucket(output, series->metric, buffer_text(labels), series->field,
                                    NANOSECOND_PLACES);
        else
            prometheus_begin_sample(output, series->metric, suffix, labels);
        if (series->kind == SECONDS_COUNTER || series->kind == LONGEST_GAUGE ||
            series->kind == LATENCY_SUM)
            output_format(output, "%" PRIu64 ".%09" PRIu64 "\n", value / SECOND, value % SECOND);
        else
            output_format(output, "%" PRId64 "\n", value);
    }
}

enum ais_status ais_exporter_write(const struct ais_exporter *exporter, int fd)
{
    struct buffer labels = {0};
    struct output output;

    if (!exporter)
        return fail(AIS_INVALID_ARGUMENT, "there is no exporter to write");

    enum ais_status status = output_open(&output, fd);

    if (status != AIS_OK)
        return status;
    prometheus_describe(&output, "ais_build_info", "gauge", "The version of ais-stats");
    output_format(&output, "ais_build_info{version=\"%s\"} 1\n", ais_version());
    for (size_t index = 0; index < collector_count; index++) {
        const struct label_values *known = &exporter->labels[index];

        for (size_t i = 0; known->count && i < MAX_SERIES && collectors[index].series[i].metric;
             i++)
            write_series(&output, &labels, &collectors[index], i, known);
    }
    if (!buffer_free(&labels))
        output_fail(&output, ENOMEM);
    return output_close(&output);
}
