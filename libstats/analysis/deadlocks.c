/* Threads that each wait for the next, in a circle, or that all wait for one another. */
#include <stdlib.h>

#include "analysis/rules.h"
#include "base/buffer.h"
#include "profile/blocked.h"
#include "rprof/names.h"

enum {
    /* The agent notes a holder as a wait begins, and a busy lock has soon passed on. */
    LEAST_UNINSPECTED_NS = 500 * 1000 * 1000,
    THREADS_NAMED = 8,
};

static const struct ais_blocked *blocked_at(const struct ais_profile *profile, ais_id id)
{
    return ais_profile_row(profile, AIS_BLOCKED, id);
}

/* The thread without which this one cannot go on, or 0. */
static ais_id next_in_chain(const struct ais_profile *profile, ais_id id)
{
    const struct ais_blocked *thread = blocked_at(profile, id);
    bool stuck = thread->inspected ? thread->stuck
                                   : count_or_zero(thread->elapsed_ns) >= LEAST_UNINSPECTED_NS;

    return stuck && thread->cause != AIS_TIME_GIL ? blocked_holder(profile, thread) : 0;
}

static void add_line(struct buffer *text, const struct ais_profile *profile, ais_id site)
{
    const struct ais_location *location = ais_profile_row(profile, AIS_LOCATIONS, site);
    const struct ais_function *function = location_function(profile, site);

    if (!function || function->kind == AIS_FRAME_MARKER)
        return;
    buffer_format(text, " in %s", function->name);
    if (location->line)
        buffer_format(text, " (%s:%u)", base_name(location->source), location->line);
}

static void add_thread(struct buffer *text, const struct diagnosis *diagnosis, ais_id id)
{
    const struct ais_profile *profile = diagnosis->profile;
    const struct ais_blocked *thread = blocked_at(profile, id);
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, thread->process);

    buffer_format(text, "%sThread %d (%s) of process %d waits", text->length ? " " : "",
                  thread->tid, thread->name, process->pid);
    add_line(text, profile, diagnosis->survey.sites[thread->stack].location);
    if (thread->cause == AIS_TIME_CHILD)
        buffer_format(text, " for process %d to end.", thread->holder_pid);
    else if (thread->cause != AIS_TIME_LOCK)
        buffer_format(text, " for %s to end.", thread->object);
    else if (thread->holder_tid <= 0)
        buffer_format(text, " for %s.", thread->object);
    else if (next_in_chain(profile, id) == id)
        buffer_format(text, " for %s, which it holds itself.", thread->object);
    else
        buffer_format(text, " for %s, which thread %d holds.", thread->object, thread->holder_tid);
}

/* Frees `text`. */
static void add_finding(struct diagnosis *diagnosis, struct ais_finding finding,
                        struct buffer *text)
{
    finding.message = profile_text(diagnosis->profile, buffer_text(text));
    if (!buffer_free(text))
        profile_out_of_memory(diagnosis->profile);
    diagnosis_add(diagnosis, finding);
    diagnosis->deadlocked = true;
}

static void report(struct diagnosis *diagnosis, ais_id first)
{
    struct ais_profile *profile = diagnosis->profile;
    struct ais_finding finding = {"deadlock", .path = ""};
    struct buffer text = {0};
    unsigned threads = 0, locks = 0;
    bool inspected = true;

    for (ais_id id = first; !threads || id != first; id = next_in_chain(profile, id)) {
        const struct ais_blocked *thread = blocked_at(profile, id);

        if (threads++ < THREADS_NAMED)
            add_thread(&text, diagnosis, id);
        if (!finding.location || (thread->cause == AIS_TIME_LOCK && !locks))
            finding.location = diagnosis->survey.sites[thread->stack].location;
        locks += thread->cause == AIS_TIME_LOCK;
        inspected &= thread->inspected;
        count_add(&finding.time_ns, diagnosis_stake_of_wait(diagnosis, thread->elapsed_ns));
    }
    if (threads > THREADS_NAMED)
        buffer_format(&text, " %u more threads close the circle.", threads - THREADS_NAMED);
    if (!inspected)
        buffer_format(&text, " The holders are those that the agent noted as the waits began.");
    finding.remedy = locks < threads ? "Do not wait for a thread or a child to end while holding "
                                       "what it needs."
                     : threads > 1   ? "Take these locks in the same order everywhere."
                                     : "Release the lock before it is taken again.";
    add_finding(diagnosis, finding, &text);
}

/* The reader marks the waiters of locks that keep no holder only if their whole process waits. */
static void report_standstill(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    struct ais_finding finding = {"deadlock", .path = ""};
    struct buffer text = {0};
    unsigned threads = 0;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_BLOCKED); id++) {
        const struct ais_blocked *thread = blocked_at(profile, id);

        if (!thread->stuck || thread->cause != AIS_TIME_LOCK || thread->holder_tid > 0)
            continue;
        if (threads++ < THREADS_NAMED)
            add_thread(&text, diagnosis, id);
        finding.location = finding.location ?: diagnosis->survey.sites[thread->stack].location;
        count_add(&finding.time_ns, diagnosis_stake_of_wait(diagnosis, thread->elapsed_ns));
    }
    if (!threads)
        return;
    buffer_format(&text, " Such a lock does not record its holder, but every thread of the process "
                         "waits for another, with no timeout.");
    finding.remedy = "Take locks in the same order everywhere, and release each on every path.";
    add_finding(diagnosis, finding, &text);
}

/* A thread has one holder at most, so a walk that meets its own track has found a circle. */
void diagnose_deadlocks(struct diagnosis *diagnosis)
{
    ais_id count = ais_profile_count(diagnosis->profile, AIS_BLOCKED);
    ais_id *walked_from = calloc((size_t)count + 1, sizeof(*walked_from));

    if (!walked_from)
        profile_out_of_memory(diagnosis->profile);
    for (ais_id start = 1; walked_from && start <= count; start++) {
        ais_id id = start;

        for (; id && !walked_from[id]; id = next_in_chain(diagnosis->profile, id))
            walked_from[id] = start;
        if (id && walked_from[id] == start)
            report(diagnosis, id);
    }
    free(walked_from);
    if (!diagnosis->deadlocked)
        report_standstill(diagnosis);
}
