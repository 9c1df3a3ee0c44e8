/* Functions that computed at only one moment in the course of a run. No single call shows those. */
#include <errno.h>
#include <stdlib.h>

#include <ais-stats/log.h>

#include "base/array.h"
#include "profile/builder.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_BURSTS = 2,
    LEAST_CPU_NS = 50 * 1000 * 1000,
    /* Fewer, as in a thinned log, may lie close together by chance. */
    LEAST_ENTRIES = 8,
    /* A burst fits in such a part of the run. The first and the last are start-up and shutdown. */
    PARTS_OF_RUN = 8,
};

struct burst {
    ais_id site;
    uint32_t entries;
    uint64_t cpu_ns;
    uint64_t first_ns;
    uint64_t last_ns;
};

/* `bursts` is by function. */
static void add_entry(const struct page *page, struct burst *bursts,
                      const struct ais_log_entry *entry)
{
    const struct ais_sample *sample = ais_profile_row(page->profile, AIS_SAMPLES, entry->sample);

    if (entry->kind != AIS_LOG_CPU || !sample || sample->op || sample->cause)
        return;

    const struct site *site = &page->survey.sites[sample->stack];
    const struct ais_location *line = ais_profile_row(page->profile, AIS_LOCATIONS, site->location);

    if (!line || !site->is_own || site->importing)
        return;

    struct burst *burst = &bursts[line->function];

    if (!burst->entries++ || entry->end_ns < burst->first_ns) {
        burst->first_ns = entry->end_ns;
        burst->site = site->location;
    }
    if (entry->end_ns > burst->last_ns)
        burst->last_ns = entry->end_ns;
    count_add(&burst->cpu_ns, entry->weight);
}

static bool is_notable(const struct ais_totals *totals, const struct burst *burst)
{
    uint64_t span_ns = totals_span_ns(totals), part_ns = span_ns / PARTS_OF_RUN;

    return burst->entries >= LEAST_ENTRIES && burst->cpu_ns >= LEAST_CPU_NS &&
           burst->last_ns - burst->first_ns <= part_ns &&
           burst->first_ns > totals->start_ns + part_ns &&
           burst->last_ns < totals->start_ns + span_ns - part_ns;
}

static int by_cpu(const void *left, const void *right)
{
    const struct burst *a = left, *b = right;

    return compare_numbers(b->cpu_ns, a->cpu_ns) ?: compare_numbers(a->site, b->site);
}

void write_bursts(struct page *page)
{
    static const struct heading headings[] = {{"CPU"}, {"from"}, {"to"}, {"function", NAME}, {0}};
    size_t functions = (size_t)ais_profile_count(page->profile, AIS_FUNCTIONS) + 1, count = 0;
    struct burst *bursts = calloc(functions, sizeof(*bursts));

    if (!bursts) {
        output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id id = ais_profile_count(page->profile, AIS_LOG); id; id--)
        add_entry(page, bursts, ais_profile_row(page->profile, AIS_LOG, id));
    for (size_t i = 0; i < functions; i++) {
        if (is_notable(page->totals, &bursts[i]))
            bursts[count++] = bursts[i];
    }
    qsort(bursts, count, sizeof(*bursts), by_cpu);

    struct table table = table_begin(page, headings);

    for (size_t i = 0; i < count && i < page_rows(page, USUAL_BURSTS); i++)
        table_row(&table, ais_duration(bursts[i].cpu_ns).text,
                  page_instant(page, bursts[i].first_ns - page->totals->origin_ns),
                  page_instant(page, bursts[i].last_ns - page->totals->origin_ns),
                  site_words(page, bursts[i].site));
    table_end(&table, "Bursts", "functions that were sampled only at these times");
    free(bursts);
}
