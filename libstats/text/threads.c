/* Every thread at the snapshot: what it waits for, who holds that, and its stack. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "base/array.h"
#include "profile/blocked.h"
#include "text/sections.h"

enum {
    USUAL_STACKS = 40,
    THREADS_SPELLED_OUT = 4, /* of those that share a stack */
    RANGES_LISTED = 12,
    INDENT = 6,
};

struct entry {
    const struct ais_blocked *thread;
    bool involved; /* it waits for ranks, a GPU or a lock's holder, or is that holder */
};

/* Threads with the same stack and cause. */
struct group {
    const struct entry *first;
    size_t count;
};

static int by_importance(const struct entry *a, const struct entry *b)
{
    return compare_numbers(b->involved, a->involved)
               ?: compare_numbers(a->thread->process, b->thread->process)
                      ?: compare_numbers(a->thread->tid, b->thread->tid);
}

static int by_place(const struct entry *a, const struct entry *b)
{
    return compare_numbers(a->thread->stack, b->thread->stack)
               ?: compare_numbers(a->thread->cause, b->thread->cause);
}

static int entries_in_groups(const void *a, const void *b)
{
    return by_place(a, b) ?: by_importance(a, b);
}

static int groups_in_order(const void *a, const void *b)
{
    return by_importance(((const struct group *)a)->first, ((const struct group *)b)->first);
}

static const struct ais_process *process_of(const struct page *page,
                                            const struct ais_blocked *thread)
{
    return ais_profile_row(page->profile, AIS_PROCESSES, thread->process);
}

static const char *who_words(struct page *page, const struct ais_blocked *thread)
{
    const struct ais_process *process = process_of(page, thread);
    const char *name =
        *process->title && thread->tid == process->pid ? process->title : thread->name;
    const char *words = page_format(page, *name ? "%d \"%s\"" : "%d%s", thread->tid, name);

    if (thread->tid != process->pid && view_count(page->view, AIS_PROCESSES) > 1)
        words = page_format(page, "%s of process %d", words, process->pid);
    if (*page_rank(page, process))
        words = page_format(page, "%s, rank %s", words, page_rank(page, process));
    return words;
}

static const char *wait_words(struct page *page, const struct ais_blocked *thread)
{
    static const char *const waits[AIS_TIME_UNKNOWN + 1] = {
        [AIS_TIME_IO] = "in I/O",
        [AIS_TIME_FAULT] = "in a page fault",
        [AIS_TIME_LOCK] = "waiting for a lock",
        [AIS_TIME_GIL] = "waiting for the GIL",
        [AIS_TIME_THREAD] = "waiting for another thread or process",
        [AIS_TIME_CHILD] = "waiting for a child",
        [AIS_TIME_PEER] = "waiting for a peer",
        [AIS_TIME_SLEEP] = "sleeping",
        [AIS_TIME_EVENT] = "waiting for an event",
        [AIS_TIME_MPI] = "waiting for other ranks",
        [AIS_TIME_GPU] = "waiting for the GPU",
    };
    const char *words = waits[thread->cause] ? waits[thread->cause] : "waiting";
    const struct ais_blocked *joined =
        ais_profile_row(page->profile, AIS_BLOCKED, blocked_holder(page->profile, thread));

    if (!*thread->object || thread->cause == AIS_TIME_GIL)
        return words;
    if (thread->cause == AIS_TIME_THREAD && joined && *joined->name)
        return page_format(page, "waiting for %s \"%s\"", thread->object, joined->name);
    if (thread->cause == AIS_TIME_THREAD ||
        (thread->cause == AIS_TIME_LOCK && *thread->object != '/'))
        return page_format(page, "waiting for %s", thread->object);
    return page_format(page, "%s, %s", words, thread->object);
}

static const char *holder_words(struct page *page, const struct ais_blocked *thread)
{
    ais_id id = blocked_holder(page->profile, thread);
    const struct ais_blocked *holder = ais_profile_row(page->profile, AIS_BLOCKED, id);

    if (thread->holder_tid <= 0 ||
        (thread->cause != AIS_TIME_LOCK && thread->cause != AIS_TIME_GIL))
        return "";
    if (holder)
        return page_format(page, ", held by %s",
                           holder == thread ? "itself" : who_words(page, holder));
    if (thread->holder_pid == process_of(page, thread)->pid)
        return page_format(page, ", held by %d, which has ended or was left behind by a fork",
                           thread->holder_tid);
    return page_format(page, ", held by %d", thread->holder_tid);
}

static void write_thread(struct page *page, const struct ais_blocked *thread)
{
    bool unusual =
        thread->state == AIS_THREAD_STOPPED || thread->state == AIS_THREAD_UNINTERRUPTIBLE;

    if (thread->cause == AIS_TIME_CPU) {
        page_paragraph(page, PLAIN, 4, "  %s: running%s", who_words(page, thread),
                       thread->stack ? ", last seen in" : "");
        return;
    }
    page_paragraph(page, PLAIN, 4, "  %s: %s%s%s%s", who_words(page, thread),
                   wait_words(page, thread), holder_words(page, thread),
                   thread->elapsed_ns == AIS_UNKNOWN
                       ? ""
                       : page_format(page, ", for %s%s", thread->estimated ? "~" : "",
                                     ais_duration(thread->elapsed_ns).text),
                   unusual ? page_format(page, " (%s)", ais_thread_state_name(thread->state)) : "");
}

/* "and 996 more, for 1.20 s to 1.31 s: 4105-5099, 5102" */
static void write_others(struct page *page, const struct entry *entries, size_t count)
{
    uint64_t shortest_ns = AIS_UNKNOWN, longest_ns = 0;
    const char *ids = "", *times = "";
    size_t at = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t elapsed_ns = entries[i].thread->elapsed_ns;

        shortest_ns = elapsed_ns < shortest_ns ? elapsed_ns : shortest_ns;
        longest_ns = count_or_zero(elapsed_ns) > longest_ns ? elapsed_ns : longest_ns;
    }
    for (unsigned ranges = 0; at < count && ranges < RANGES_LISTED; ranges++) {
        int64_t first = entries[at++].thread->tid, last = first;

        for (; at < count && entries[at].thread->tid == last + 1; at++)
            last++;
        ids = page_format(page, "%s%s%d%s", ids, ranges ? ", " : "", (int)first,
                          last > first ? page_format(page, "-%d", (int)last) : "");
    }
    if (shortest_ns != AIS_UNKNOWN)
        times = page_format(page, ", for %s to %s", ais_duration(shortest_ns).text,
                            ais_duration(longest_ns).text);
    page_paragraph(page, PLAIN, 4, "  and %s more%s: %s%s", ais_count(count).text, times, ids,
                   at < count ? ", ..." : "");
}

/* The line that is to blame has an arrow. A function that calls itself is written once. */
static void write_stack(struct page *page, const struct ais_blocked *thread)
{
    ais_id site = page->survey.sites[thread->stack].location;
    const struct ais_frame *frame = ais_profile_row(page->profile, AIS_FRAMES, thread->stack);

    while (frame) {
        ais_id location = frame->location;
        unsigned times = 0;

        for (; frame && frame->location == location; times++)
            frame = ais_profile_row(page->profile, AIS_FRAMES, frame->caller);
        page_paragraph(page, location == site ? BOLD : PLAIN, INDENT + 2, "    %c %s%s",
                       location == site ? '>' : ' ', site_words(page, location),
                       times > 1 ? page_format(page, ", %u times", times) : "");
        if (location == site)
            site = 0;
    }
    if (thread->estimated_stack)
        page_paragraph(page, DIM, INDENT, "      (estimated: a caller was found by searching)");
}

static void write_group(struct page *page, const struct group *group)
{
    size_t most = page_rows(page, THREADS_SPELLED_OUT);
    size_t shown = group->count <= most + 1 ? group->count : most;

    for (size_t i = 0; i < shown; i++)
        write_thread(page, group->first[i].thread);
    if (shown < group->count)
        write_others(page, group->first + shown, group->count - shown);
    write_stack(page, group->first->thread);
}

/* Returns the number of groups. */
static size_t fold(const struct ais_profile *profile, struct entry *entries, ais_id count,
                   struct group *groups)
{
    size_t made = 0;

    for (ais_id id = 1; id <= count; id++) {
        const struct ais_blocked *thread = ais_profile_row(profile, AIS_BLOCKED, id);
        ais_id holder = blocked_holder(profile, thread);

        entries[id - 1].thread = thread;
        if (thread->cause != AIS_TIME_LOCK && thread->cause != AIS_TIME_MPI &&
            thread->cause != AIS_TIME_GPU)
            continue;
        entries[id - 1].involved = true;
        if (holder)
            entries[holder - 1].involved = true;
    }
    qsort(entries, count, sizeof(*entries), entries_in_groups);
    for (ais_id i = 0; i < count; i++) {
        if (!i || by_place(&entries[i - 1], &entries[i]) != 0)
            groups[made++].first = &entries[i];
        groups[made - 1].count++;
    }
    qsort(groups, made, sizeof(*groups), groups_in_order);
    return made;
}

/* A pool ends its workers with SIGTERM. That is no news if the job has then succeeded. */
static bool only_dismissed_workers(const struct page *page)
{
    for (ais_id id = ais_profile_count(page->profile, AIS_BLOCKED); id; id--) {
        const struct ais_process *process =
            process_of(page, ais_profile_row(page->profile, AIS_BLOCKED, id));
        const struct ais_process *parent =
            ais_profile_row(page->profile, AIS_PROCESSES, process->parent);

        if (process->signal != SIGTERM || !process_is_worker(page->profile, process) ||
            parent->exit_code != 0)
            return false;
    }
    return true;
}

void write_threads(struct page *page)
{
    if (!page->view->options.top && only_dismissed_workers(page))
        return;

    ais_id count = ais_profile_count(page->profile, AIS_BLOCKED);
    struct entry *entries = calloc((size_t)count + 1, sizeof(*entries));
    struct group *groups = calloc((size_t)count + 1, sizeof(*groups));
    size_t stacks = entries && groups ? fold(page->profile, entries, count, groups) : 0;
    size_t most = page_rows(page, USUAL_STACKS);

    if (!entries || !groups)
        output_fail(page->output, ENOMEM);
    if (stacks)
        page_heading(page, "Threads",
                     page_format(page, "%s; a stack follows the threads that share it",
                                 ais_count(count).text));
    for (size_t i = 0; i < stacks && i < most; i++)
        write_group(page, &groups[i]);
    if (stacks > most)
        page_paragraph(page, DIM, 4, "  --top %zu shows %s.", stacks,
                       page_counted(page, stacks - most, "more stack"));
    free(groups);
    free(entries);
}
