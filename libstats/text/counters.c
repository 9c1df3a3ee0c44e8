/* What the program said of itself: phases, counters, gauges and histograms. */
#include <ais-stats/counters.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_ROWS = 12,
};

struct section {
    const char *title;
    unsigned table;
    const struct heading *headings;
    int (*order)(const void *, const void *); /* of pointers to rows */
    void (*add)(struct table *table, const void *row);
};

/* Each of the rows starts with its name. */
static int by_name(const void *left, const void *right)
{
    const char *const *a = *(const void *const *)left, *const *b = *(const void *const *)right;

    return strverscmp(*a, *b);
}

static int by_name_and_process(const void *left, const void *right)
{
    const struct ais_gauge *a = *(const void *const *)left, *b = *(const void *const *)right;
    int order = by_name(left, right);

    return order ? order : compare_numbers(a->process, b->process);
}

static int by_start(const void *left, const void *right)
{
    const struct ais_phase *a = *(const void *const *)left, *b = *(const void *const *)right;

    return compare_numbers(a->start_ns, b->start_ns);
}

static const char *signed_words(struct page *page, int64_t value)
{
    return page_format(page, "%s%s", value < 0 ? "-" : "",
                       ais_count(value < 0 ? -(uint64_t)value : (uint64_t)value).text);
}

static const char *fraction_words(struct page *page, double whole, double parts)
{
    if (parts <= 0)
        return "?";

    double value = whole / parts;

    return value < 100
               ? page_format(page, "%.3g", value)
               : page_format(page, "%s",
                             ais_count(value < 1e19 ? (uint64_t)(value + 0.5) : AIS_UNKNOWN).text);
}

static void add_phase(struct table *table, const void *row)
{
    const struct ais_phase *phase = row;

    table_row(table, ais_duration(phase->time_ns).text, ais_count(phase->count).text,
              ais_duration(phase->cpu_ns).text, ais_bytes(phase->read_bytes).text,
              ais_bytes(phase->write_bytes).text, phase->name);
}

static void add_counter(struct table *table, const void *row)
{
    const struct ais_counter *counter = row;
    double seconds = (double)count_or_zero(table->page->totals->elapsed_ns) / 1e9;

    table_row(table, ais_count(counter->value).text,
              fraction_words(table->page, (double)counter->value, seconds), counter->name);
}

static void add_gauge(struct table *table, const void *row)
{
    const struct ais_gauge *gauge = row;
    struct page *page = table->page;
    const struct ais_process *process =
        ais_profile_row(page->profile, AIS_PROCESSES, gauge->process);

    table_row(table, signed_words(page, gauge->value), signed_words(page, gauge->min),
              signed_words(page, gauge->max),
              process && process->pid > 0 ? page_format(page, "%d", process->pid) : "",
              gauge->name);
}

static void add_histogram(struct table *table, const void *row)
{
    const struct ais_observations *histogram = row;
    const struct ais_histogram *values = &histogram->values;
    uint64_t count = ais_histogram_count(values);

    table_row(table, ais_count(count).text,
              fraction_words(table->page, (double)histogram->sum, (double)count),
              ais_count(ais_histogram_quantile(values, 0.5)).text,
              ais_count(ais_histogram_quantile(values, 0.99)).text, histogram->name);
}

static const struct heading phase_headings[] = {
    {"time"}, {"passes"}, {"CPU"}, {"read", OPTIONAL}, {"written", OPTIONAL}, {"name", NAME}, {0},
};
static const struct heading counter_headings[] = {{"value"}, {"per second"}, {"name", NAME}, {0}};
static const struct heading gauge_headings[] = {
    {"value"}, {"lowest"}, {"highest"}, {"pid"}, {"name", NAME}, {0},
};
static const struct heading histogram_headings[] = {
    {"count"}, {"mean"}, {"p50"}, {"p99"}, {"name", NAME}, {0},
};

static const struct section sections[] = {
    {"Phases", AIS_PHASES, phase_headings, by_start, add_phase},
    {"Counters", AIS_COUNTERS, counter_headings, by_name, add_counter},
    {"Gauges", AIS_GAUGES, gauge_headings, by_name_and_process, add_gauge},
    {"Histograms", AIS_OBSERVATIONS, histogram_headings, by_name, add_histogram},
};

static void write_section(struct page *page, const struct section *section)
{
    ais_id count = view_count(page->view, section->table);
    ais_id shown = page_top(page, section->table, USUAL_ROWS);

    if (!count)
        return;

    const void **rows = calloc(count, sizeof(*rows));

    if (!rows) {
        output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id place = 0; place < count; place++)
        rows[place] = view_row(page->view, section->table, place);
    qsort(rows, count, sizeof(*rows), section->order);

    struct table table = table_begin(page, section->headings);

    for (ais_id place = 0; place < shown; place++)
        section->add(&table, rows[place]);
    table_end(&table, section->title, page_shown(page, shown, count));
    free(rows);
}

void write_counters(struct page *page)
{
    for (size_t i = 0; i < sizeof(sections) / sizeof(sections[0]); i++)
        write_section(page, &sections[i]);
}
