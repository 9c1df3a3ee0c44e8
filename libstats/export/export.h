/* The writers of the formats that other programs read. */
#pragma once

#include "base/buffer.h"
#include "base/output.h"
#include "export/json.h"
#include "view/changes.h"

void json_write(struct output *output, const struct view *view);
void csv_write(struct output *output, const struct view *view);
void folded_write(struct output *output, const struct view *view);
void pprof_write(struct output *output, const struct view *view);
void trace_write(struct output *output, const struct view *view);
void prometheus_write(struct output *output, const struct view *view);
void rprof_write(struct output *output, const struct view *view);
void diff_write_json(struct output *output, const struct view views[SIDES]);

/* What diff_write_json() writes, as a value within other JSON. */
void diff_write_value(struct json *json, const struct view views[SIDES]);

/* The lines that open a metric. `help` gets a full stop. */
void prometheus_describe(struct output *output, const char *name, const char *type,
                         const char *help);

/* Up to and with the space before the value. */
void prometheus_begin_sample(struct output *output, const char *name, const char *suffix,
                             struct buffer *labels);

enum {
    NANOSECOND_PLACES = 9,
};

/* The same for a histogram's bucket, whose edge has `places` decimals. UINT64_MAX is infinity. */
void prometheus_begin_bucket(struct output *output, const char *name, const char *labels,
                             uint64_t edge, unsigned places);
uint64_t prometheus_count_up_to(const struct ais_histogram *histogram, uint64_t edge);

/* The successful calls that a distribution of the whole profile covers. */
struct ais_io prometheus_calls_behind(const struct ais_profile *profile,
                                      const struct ais_distribution *key);
