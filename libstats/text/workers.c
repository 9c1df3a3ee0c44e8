/* What holds a job's worker processes back, if they in turn hold the job back. */
#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "text/sections.h"

enum {
    SHORTEST_WORK_NS = 20 * 1000 * 1000,
    LOADS = 3,
};

struct load {
    const char *name;
    const char *verdict;
    enum ais_time_cause cause; /* AIS_TIME_NONE for all others that are not idleness */
    const bool *is_worker;     /* by process */
    uint64_t time_ns;
    struct activity top;
};

static bool is_in_load(const struct survey *survey, const struct ais_sample *sample,
                       const void *context)
{
    const struct load *load = context;
    enum ais_time_cause cause = sample_cause(survey->profile, sample);

    if (!load->is_worker[sample->process])
        return false;
    /* Time with no stack is mostly that of starting, which a spawned worker has much of. */
    if (cause == AIS_TIME_CPU)
        return load->cause == cause && survey->sites[sample->stack].rank;
    if (cause == AIS_TIME_IO || cause == AIS_TIME_FAULT)
        return load->cause == AIS_TIME_IO && survey->folder_of[sample->file] != PYTHON_MODULES;
    return !load->cause && cause != AIS_TIME_RUN_QUEUE &&
           !sample_is_passive(survey->profile, sample) && !sample->side_thread;
}

static void measure(struct page *page, struct load *load)
{
    struct activity *activities = survey_activities_and_waits(&page->survey, is_in_load, load);

    for (const struct activity *line = activities; line && line->time_ns; line++)
        count_add(&load->time_ns, line->time_ns);
    if (activities)
        load->top = activities[0];
    else
        output_fail(page->output, ENOMEM);
    free(activities);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct load *a = left, *b = right;

    return compare_numbers(b->time_ns, a->time_ns) ?: compare_numbers(a->cause, b->cause);
}

static void write_load(struct page *page, const struct load *load, uint64_t whole_ns)
{
    if (load->time_ns <= whole_ns / 100)
        return;

    const char *subject = subject_words(page, &load->top);

    page_paragraph(page, PLAIN, 7, "  %4s %s, most of all in %s%s%s",
                   ais_percent(load->time_ns, whole_ns).text, load->name,
                   site_words(page, load->top.site), *subject ? ": " : "", subject);
}

/* The time of a process's first thread; failing that, what its own counts say. */
static struct thread_time first_thread_time(const struct survey *survey, ais_id id)
{
    const struct ais_process *process = ais_profile_row(survey->profile, AIS_PROCESSES, id);
    uint64_t lifetime_ns = count_or_zero(count_difference(process->end_ns, process->start_ns));
    uint64_t busy_ns = process_busy_ns(process);

    if (survey->first_threads[id])
        return survey->threads[survey->first_threads[id]];
    return (struct thread_time){busy_ns, .passive_ns = count_difference(lifetime_ns, busy_ns)};
}

/* A subshell also runs its parent's program, but is brief. */
static bool is_awaited_worker(const struct survey *survey, const struct ais_process *process)
{
    uint64_t lifetime_ns = count_or_zero(count_difference(process->end_ns, process->start_ns));

    if (lifetime_ns < SHORTEST_WORK_NS || !process_is_worker(survey->profile, process))
        return false;

    struct thread_time parent = first_thread_time(survey, process->parent);

    return count_sum(parent.passive_ns, parent.peers_ns) >= lifetime_ns / 5;
}

/* Workers that mostly wait for work, or for commands, are not held back by the little they do. */
static bool find_busy_workers(const struct survey *survey, bool *is_worker)
{
    uint64_t active_ns = 0, passive_ns = 0;

    for (ais_id id = ais_profile_count(survey->profile, AIS_PROCESSES); id; id--) {
        struct thread_time time = first_thread_time(survey, id);
        uint64_t own_ns = count_sum(time.working_ns, count_sum(time.asleep_ns, time.peers_ns));

        /* A helper that only stands by, such as a resource tracker, has no say. */
        is_worker[id] =
            own_ns >= time.passive_ns / 10 &&
            is_awaited_worker(survey, ais_profile_row(survey->profile, AIS_PROCESSES, id));
        if (is_worker[id]) {
            count_add(&active_ns, own_ns);
            count_add(&passive_ns, time.passive_ns);
        }
    }
    return active_ns > passive_ns &&
           active_ns >= ais_profile_totals(survey->profile)->elapsed_ns / 10;
}

static void write_verdict(struct page *page, const bool *is_worker)
{
    struct load loads[LOADS] = {
        {"computing", "are bound by the CPU", AIS_TIME_CPU, is_worker},
        {"file I/O", "are bound by I/O", AIS_TIME_IO, is_worker},
        {"waiting", "mostly wait", AIS_TIME_NONE, is_worker},
    };
    uint64_t whole_ns = 0;

    for (struct load *load = loads; load < loads + LOADS; load++) {
        measure(page, load);
        count_add(&whole_ns, load->time_ns);
    }
    if (whole_ns < SHORTEST_WORK_NS || whole_ns < page->survey.busy_ns / 10)
        return;
    qsort(loads, LOADS, sizeof(*loads), heaviest_first);
    page_heading(page, page_format(page, "The workers %s", loads->verdict),
                 page_format(page, "they took %s in total", ais_duration(whole_ns).text));
    for (const struct load *load = loads; load < loads + LOADS; load++)
        write_load(page, load, whole_ns);
}

void write_workers(struct page *page)
{
    bool *is_worker =
        calloc((size_t)ais_profile_count(page->profile, AIS_PROCESSES) + 1, sizeof(*is_worker));

    if (!is_worker)
        output_fail(page->output, ENOMEM);
    else if (find_busy_workers(&page->survey, is_worker))
        write_verdict(page, is_worker);
    free(is_worker);
}
