/* The threads' lifetimes, summed and divided by cause. */
#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>

#include "base/array.h"
#include "text/sections.h"

/* Besides the causes, the two parts that are all there is where waits were not recorded. */
enum {
    OTHER_IO = AIS_TIME_UNKNOWN + 1,
    UNDIVIDED,
    PARTS
};

struct part {
    const char *words;
    uint64_t time_ns;
    uint64_t estimated_ns;
};

static bool has_bypassed_calls(const struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_GAPS); id; id--) {
        const char *gap = ((const struct ais_gap *)ais_profile_row(profile, AIS_GAPS, id))->id;

        if (strcmp(gap, "unseen-calls") == 0 || strcmp(gap, "unseen-reads") == 0 ||
            strcmp(gap, "unseen-writes") == 0)
            return true;
    }
    return false;
}

static void add_undivided(struct part *parts, const struct ais_process *process)
{
    struct time_split split = process_time(process);

    count_add(&parts[AIS_TIME_CPU].time_ns, split.cpu_ns);
    count_add(&parts[AIS_TIME_IO].time_ns, process->storage_wait_ns);
    count_add(&parts[OTHER_IO].time_ns, count_difference(split.io_ns, process->storage_wait_ns));
    count_add(&parts[UNDIVIDED].time_ns, split.other_ns);
}

/* Returns the number of threads. */
static uint64_t divide(const struct ais_profile *profile, struct part *parts)
{
    uint64_t threads = 0;

    for (ais_id id = ais_profile_count(profile, AIS_THREAD_CAUSES); id; id--) {
        const struct ais_thread_cause *row = ais_profile_row(profile, AIS_THREAD_CAUSES, id);
        bool is_known = row->cause && row->cause < AIS_TIME_UNKNOWN;
        struct part *part = &parts[is_known ? row->cause : AIS_TIME_UNKNOWN];

        count_add(&part->time_ns, row->time_ns);
        count_add(&part->estimated_ns, row->estimated && is_known ? row->time_ns : 0);
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        bool is_divided = process->cause_ns[AIS_TIME_CPU] != AIS_UNKNOWN;

        if (process->outside && !is_divided)
            continue;
        count_add(&threads, process->threads);
        if (!is_divided)
            add_undivided(parts, process);
    }
    return threads;
}

static int longest_first(const void *left, const void *right)
{
    const struct part *a = left, *b = right;

    return compare_numbers(b->time_ns, a->time_ns) ?: strcmp(a->words, b->words);
}

static const char *share_of(struct page *page, const struct part *part, uint64_t whole_ns)
{
    const char *share = page_share(page, part->time_ns, whole_ns);

    return part->estimated_ns > part->time_ns / 10 && *share != '<'
               ? page_format(page, "~%s", share)
               : share;
}

/* ", 20% waiting for children, 10% for locks, 3% asleep" */
static const char *list_waits(struct page *page, struct part *waits, size_t count,
                              uint64_t whole_ns)
{
    const char *list = "";
    bool has_verb = false;

    for (const struct part *part = waits; part < waits + count; part++) {
        bool needs_verb = strncmp(part->words, "for ", strlen("for ")) == 0;

        if (part->time_ns <= whole_ns / 200)
            continue;
        list = page_format(page, "%s, %s %s%s", list, share_of(page, part, whole_ns),
                           needs_verb && !has_verb ? "waiting " : "", part->words);
        has_verb = needs_verb;
    }
    return list;
}

void write_thread_time(struct page *page)
{
    bool bypassed = has_bypassed_calls(page->profile);
    struct part parts[PARTS] = {
        [AIS_TIME_FAULT] = {"in page faults"},
        [AIS_TIME_LOCK] = {"for locks"},
        [AIS_TIME_GIL] = {"for the GIL"},
        [AIS_TIME_THREAD] = {"for other threads"},
        [AIS_TIME_CHILD] = {"for children"},
        [AIS_TIME_PEER] = {"for peers"},
        [AIS_TIME_SLEEP] = {"asleep"},
        [AIS_TIME_EVENT] = {"for events"},
        [AIS_TIME_RUN_QUEUE] = {"for a CPU"},
        [AIS_TIME_MPI] = {"in MPI's waits"},
        [AIS_TIME_GPU] = {"for a GPU"},
        [AIS_TIME_UNKNOWN] = {bypassed ? "unknown or in I/O that was not seen" : "unknown"},
        [OTHER_IO] = {"in other I/O"},
        [UNDIVIDED] = {bypassed ? "idle, waiting or in I/O that was not seen" : "idle or waiting"},
    };
    uint64_t threads = divide(page->profile, parts), whole_ns = 0;

    for (unsigned i = 0; i < PARTS; i++)
        count_add(&whole_ns, parts[i].time_ns);
    if (!whole_ns || !threads)
        return;
    qsort(&parts[AIS_TIME_FAULT], OTHER_IO - AIS_TIME_FAULT, sizeof(*parts), longest_first);

    const char *files = bypassed && parts[AIS_TIME_IO].time_ns <= whole_ns / 100
                            ? ""
                            : page_format(page, ", %s%s in file I/O", bypassed ? "at least " : "",
                                          share_of(page, &parts[AIS_TIME_IO], whole_ns));

    page_paragraph(page, PLAIN, 2, "%s spent %s%s: %s computing%s%s.",
                   page_counted(page, threads, "thread"), ais_duration(whole_ns).text,
                   threads == 1 ? "" : " in total", share_of(page, &parts[AIS_TIME_CPU], whole_ns),
                   files,
                   list_waits(page, &parts[AIS_TIME_FAULT], PARTS - AIS_TIME_FAULT, whole_ns));
}
