/* One sentence on what holds a job's worker processes back: the CPU or storage. */
#include <errno.h>
#include <stdlib.h>

#include "text/sections.h"

enum {
    SHORTEST_WORK_NS = 20 * 1000 * 1000,
};

static bool is_workers(const struct survey *survey, const struct ais_sample *sample, bool storage)
{
    const struct ais_process *process =
        ais_profile_row(survey->profile, AIS_PROCESSES, sample->process);

    return process && process_is_worker(survey->profile, process) &&
           (storage ? sample_is_storage(survey->profile, sample) : !sample->op);
}

static bool is_workers_storage(const struct survey *survey, const struct ais_sample *sample,
                               const void *context)
{
    (void)context;
    return is_workers(survey, sample, true) && survey->folder_of[sample->file] != PYTHON_MODULES;
}

/* Time with no stack is mostly that of starting, which a spawned worker has much of. */
static bool is_workers_cpu(const struct survey *survey, const struct ais_sample *sample,
                           const void *context)
{
    (void)context;
    return is_workers(survey, sample, false) && survey->sites[sample->stack].rank;
}

struct load {
    const char *name;
    uint64_t time_ns;
    struct activity top;
};

static struct load measure(struct page *page, const char *name, sample_filter *wanted)
{
    struct activity *activities = survey_activities(&page->survey, wanted, NULL);
    struct load load = {name};

    for (const struct activity *line = activities; line && line->time_ns; line++)
        count_add(&load.time_ns, line->time_ns);
    if (activities)
        load.top = activities[0];
    else
        output_fail(page->output, ENOMEM);
    free(activities);
    return load;
}

static void write_load(struct page *page, const struct load *load, uint64_t whole_ns)
{
    if (load->time_ns)
        page_paragraph(page, PLAIN, 7, "  %4s %s, most at %s: %s",
                       ais_percent(load->time_ns, whole_ns).text, load->name,
                       site_words(page, load->top.site), activity_words(page, &load->top));
}

void write_workers(struct page *page)
{
    struct load cpu = measure(page, "computing", is_workers_cpu);
    struct load storage = measure(page, "storage", is_workers_storage);
    uint64_t whole_ns = count_sum(cpu.time_ns, storage.time_ns);
    bool by_storage = storage.time_ns > cpu.time_ns;

    if (whole_ns < SHORTEST_WORK_NS || whole_ns < page->survey.busy_ns / 10)
        return;
    page_heading(page,
                 by_storage ? "The workers are bound by I/O" : "The workers are bound by the CPU",
                 page_format(page, "of %s of work", ais_duration(whole_ns).text));
    write_load(page, by_storage ? &storage : &cpu, whole_ns);
    write_load(page, by_storage ? &cpu : &storage, whole_ns);
}
