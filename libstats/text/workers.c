/* One sentence on what holds a job's worker processes back: the CPU or storage. */
#include <errno.h>
#include <stdlib.h>

#include "text/sections.h"

enum {
    SHORTEST_WORK_NS = 20 * 1000 * 1000,
    IDLE_BELOW_PERCENT = 3,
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
    const char *subject = subject_words(page, &load->top);

    if (load->time_ns)
        page_paragraph(page, PLAIN, 7, "  %4s %s, most of all in %s%s%s",
                       ais_percent(load->time_ns, whole_ns).text, load->name,
                       site_words(page, load->top.site), *subject ? ": " : "", subject);
}

/* Workers that sleep, or wait to be given work, are not held back by the little that they do. */
static bool are_mostly_idle(const struct ais_profile *profile)
{
    uint64_t busy_ns = 0, lifetime_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process_is_worker(profile, process)) {
            count_add(&busy_ns, process_busy_ns(process));
            count_add(&lifetime_ns, count_difference(process->end_ns, process->start_ns));
        }
    }
    return busy_ns < lifetime_ns / 100 * IDLE_BELOW_PERCENT;
}

void write_workers(struct page *page)
{
    struct load cpu = measure(page, "computing", is_workers_cpu);
    struct load storage = measure(page, "file I/O", is_workers_storage);
    uint64_t whole_ns = count_sum(cpu.time_ns, storage.time_ns);
    bool by_storage = storage.time_ns > cpu.time_ns;

    if (whole_ns < SHORTEST_WORK_NS || whole_ns < page->survey.busy_ns / 10)
        return;
    page_heading(page,
                 page_format(page, "The workers are %sbound by %s",
                             are_mostly_idle(page->profile) ? "mostly idle, and otherwise " : "",
                             by_storage ? "I/O" : "the CPU"),
                 page_format(page, "they worked for %s in total", ais_duration(whole_ns).text));
    write_load(page, by_storage ? &storage : &cpu, whole_ns);
    write_load(page, by_storage ? &cpu : &storage, whole_ns);
}
