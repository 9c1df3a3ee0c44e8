/* Threads that queue for one lock, or for Python's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "analysis/paths.h"
#include "analysis/rules.h"
#include "base/array.h"

enum {
    LEAST_WAIT_NS = 100 * 1000 * 1000,
    /* Fewer samples are a thread that is parked, unless its process has little else to do. */
    LEAST_SAMPLES = 8,
};

/* The time that one line waited for a lock, or held it while others did. */
struct share {
    ais_id process;
    const char *lock;
    bool held;
    ais_id line;
    uint32_t cause;
    ais_id file; /* if the lock is one */
    uint64_t count;
    uint64_t time_ns;
};

struct shares {
    struct share *items;
    size_t count;
};

/* One lock in one process, or that of a file in all. */
struct contention {
    uint64_t samples;
    uint64_t waited_ns;
    uint64_t longest_ns; /* of that, in one process and place */
    uint64_t held_ns;
    uint64_t idle_ns;      /* of that, with a holder that waited for work */
    uint64_t computing_ns; /* and with one that was on a CPU */
    struct share waiter;
    struct share holder;
};

static int compare_locks(const struct share *a, const struct share *b)
{
    bool a_is_file = *a->lock == '/', b_is_file = *b->lock == '/';

    if (a_is_file != b_is_file)
        return a_is_file - b_is_file;
    if (!a_is_file && a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return strcmp(a->lock, b->lock);
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    int order = compare_locks(a, b);

    if (order || a->held != b->held)
        return order ? order : a->held - b->held;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (int)a->cause - (int)b->cause;
}

static void add_share(struct diagnosis *diagnosis, struct shares *shares, struct share share)
{
    if (array_grow(&shares->items, shares->count, sizeof(share)))
        shares->items[shares->count++] = share;
    else
        profile_out_of_memory(diagnosis->profile);
}

/* A wait that has never ended is a hang, not contention. */
static struct shares collect(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct site *sites = diagnosis->survey.sites;
    struct shares shares = {0};

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_SAMPLES); id++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);
        const char *lock = sample_object(profile, sample);

        if ((sample->cause == AIS_TIME_LOCK || sample->cause == AIS_TIME_GIL) &&
            sample->wait_count && *lock && !sample_is_at_turnstile(&diagnosis->survey, sample))
            add_share(diagnosis, &shares,
                      (struct share){sample->process, lock, false, sites[sample->stack].location,
                                     sample->cause, sample->file, sample->wait_count,
                                     sample->wait_ns});
    }
    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_HOLDS); id++) {
        struct ais_hold *hold = profile_edit(profile, AIS_HOLDS, id);

        hold->location = sites[hold->stack].location;
        add_share(diagnosis, &shares,
                  (struct share){hold->process, hold->object, true, hold->location, hold->cause,
                                 .time_ns = hold->time_ns});
    }
    if (shares.count)
        qsort(shares.items, shares.count, sizeof(struct share), compare_shares);
    return shares;
}

/* The causes with which a thread waits for work, a bit for each. A server's peers bring it. */
static unsigned idle_causes(const struct ais_profile *profile)
{
    unsigned causes = 1 << AIS_TIME_THREAD | 1 << AIS_TIME_EVENT;

    for (ais_id id = ais_profile_count(profile, AIS_PEERS); id; id--) {
        if (((const struct ais_peer *)ais_profile_row(profile, AIS_PEERS, id))->outbound)
            return causes;
    }
    return causes | 1 << AIS_TIME_PEER;
}

/* Takes the shares of one lock from the front of those that are left. */
static struct contention take_lock(const struct share **next, const struct share *end,
                                   unsigned idle)
{
    struct contention lock = {0};

    for (const struct share *first = *next; *next < end && !compare_locks(first, *next);) {
        struct share line = *(*next)++;
        struct share *top = line.held ? &lock.holder : &lock.waiter;
        uint64_t longest_ns = line.time_ns;

        for (; *next < end && !compare_shares(&line, *next); ++*next) {
            longest_ns = (*next)->time_ns > longest_ns ? (*next)->time_ns : longest_ns;
            count_add(&line.count, (*next)->count);
            count_add(&line.time_ns, (*next)->time_ns);
        }
        if (!line.held && longest_ns > lock.longest_ns)
            lock.longest_ns = longest_ns;
        count_add(&lock.samples, line.count);
        count_add(line.held ? &lock.held_ns : &lock.waited_ns, line.time_ns);
        if (line.held && idle >> line.cause & 1)
            count_add(&lock.idle_ns, line.time_ns);
        if (line.held && line.cause == AIS_TIME_CPU)
            count_add(&lock.computing_ns, line.time_ns);
        if (line.time_ns > top->time_ns)
            *top = line;
    }
    return lock;
}

/* All that the job's threads did, other than to wait for one another or for work. */
static uint64_t active_ns(const struct ais_totals *totals, unsigned idle)
{
    unsigned passive = idle | 1 << AIS_TIME_LOCK | 1 << AIS_TIME_GIL | 1 << AIS_TIME_RUN_QUEUE |
                       1 << AIS_TIME_UNKNOWN;
    uint64_t sum_ns = 0;

    for (unsigned cause = AIS_TIME_CPU; cause <= AIS_TIME_UNKNOWN; cause++)
        count_add(&sum_ns, passive >> cause & 1 ? 0 : totals->cause_ns[cause]);
    return sum_ns;
}

/* Of the process, or of the job if the lock is a file's. */
static uint64_t time_of_cause(const struct ais_profile *profile, const struct contention *lock,
                              enum ais_time_cause cause)
{
    const struct ais_process *process =
        ais_profile_row(profile, AIS_PROCESSES, lock->waiter.process);

    return count_or_zero(process && !lock->waiter.file
                             ? process->cause_ns[cause]
                             : ais_profile_totals(profile)->cause_ns[cause]);
}

/* A holder that computes is sampled only while it has a CPU, so it gets its share of the run queue.
 */
static double holder_queued_ns(const struct ais_profile *profile, const struct contention *lock)
{
    return (double)lock->computing_ns * (double)time_of_cause(profile, lock, AIS_TIME_RUN_QUEUE) /
           ((double)time_of_cause(profile, lock, AIS_TIME_CPU) + 1);
}

/*
 * The part of the waits that is the lock's fault. Where its holder was not seen, it may have had no
 * CPU or no work, so that time counts only as far as neither can explain it.
 */
static uint64_t contended_ns(const struct ais_profile *profile, const struct contention *lock,
                             unsigned idle)
{
    const struct ais_totals *totals = ais_profile_totals(profile);
    uint64_t queued_ns = time_of_cause(profile, lock, AIS_TIME_RUN_QUEUE);
    double waiters = 1 + (double)lock->waited_ns / ((double)count_or_zero(totals->watched_ns) + 1);
    double unseen_ns =
        (double)count_difference(lock->waited_ns, lock->held_ns) - waiters * (double)queued_ns;
    double seen_ns = (double)(lock->held_ns - lock->idle_ns) + holder_queued_ns(profile, lock);

    /* Another job may hold a file's lock. */
    if (!lock->waiter.file && time_of_cause(profile, lock, AIS_TIME_CPU))
        unseen_ns = fmin(unseen_ns, waiters * (double)active_ns(totals, idle));
    return (uint64_t)fmin(seen_ns + fmax(unseen_ns, 0), fmin((double)lock->waited_ns, 0x1p63));
}

/*
 * Idle workers may queue for the right to wait for work. And a thread that only wakes now and then
 * still waits some milliseconds for the GIL each time.
 */
static bool is_serious(const struct diagnosis *diagnosis, const struct contention *lock,
                       uint64_t lost_ns)
{
    const struct ais_profile *profile = diagnosis->profile;
    const struct ais_process *process =
        ais_profile_row(profile, AIS_PROCESSES, lock->waiter.process);
    uint64_t elapsed_ns = count_or_zero(ais_profile_totals(profile)->watched_ns);
    uint64_t busy_ns = process ? process_busy_ns(process) : 0;
    unsigned parts = lock->waiter.cause == AIS_TIME_GIL ? 2 : 4;

    return lost_ns >= LEAST_WAIT_NS && lock->idle_ns <= lock->held_ns / 2 &&
           lost_ns >= elapsed_ns / parts && lost_ns >= busy_ns / parts &&
           (lock->samples >= LEAST_SAMPLES || lock->waited_ns / 2 >= busy_ns);
}

static const char *activity(enum ais_time_cause cause)
{
    switch (cause) {
    case AIS_TIME_CPU:
        return "computing";
    case AIS_TIME_IO:
        return "doing I/O";
    case AIS_TIME_SLEEP:
        return "sleeping";
    case AIS_TIME_LOCK:
        return "waiting for another lock";
    case AIS_TIME_GIL:
        return "waiting for the GIL";
    case AIS_TIME_PEER:
        return "waiting for a peer";
    case AIS_TIME_CHILD:
        return "waiting for a child";
    default:
        return "waiting";
    }
}

/* A sentence, or "" if too little is known of the holders. */
static const char *holder_words(struct ais_profile *profile, const struct contention *lock)
{
    const struct ais_location *line = ais_profile_row(profile, AIS_LOCATIONS, lock->holder.line);
    const struct ais_function *function = location_function(profile, lock->holder.line);

    if (!function ||
        (double)lock->held_ns + holder_queued_ns(profile, lock) < (double)lock->waited_ns / 10)
        return "";
    return profile_format(
        profile, " Meanwhile its holder was %s in %s%s, in %s of the samples.",
        activity(lock->holder.cause), function->name,
        line->line ? profile_format(profile, " (%s:%u)", base_name(line->source), line->line) : "",
        ais_percent(lock->holder.time_ns, lock->held_ns).text);
}

static const char *remedy(const struct contention *lock)
{
    if (lock->waiter.cause == AIS_TIME_GIL)
        return "Only one thread runs Python at a time: move the computing to processes "
               "(multiprocessing, ProcessPoolExecutor) or to a library that releases the GIL.";
    if (lock->waiter.file)
        return "Have whoever holds the file's lock release it sooner, or lock a smaller range or "
               "a file for each worker.";
    if (lock->holder.time_ns && lock->holder.cause != AIS_TIME_CPU)
        return "Release the lock before anything that waits, and take it again for the result.";
    return "Do less while holding the lock, split it into several, or give each thread data of "
           "its own.";
}

static bool is_wait_for(const struct survey *survey, const struct ais_sample *sample,
                        const void *context)
{
    const struct suspect *lock = context;

    return (sample->cause == AIS_TIME_LOCK || sample->cause == AIS_TIME_GIL) &&
           (lock->file || sample->process == lock->process) &&
           strcmp(sample_object(survey->profile, sample), lock->object) == 0;
}

/* The frame of the line that a stack is blamed on. */
static const struct ais_frame *site_frame(const struct survey *survey, ais_id stack)
{
    const struct ais_frame *frame = ais_profile_row(survey->profile, AIS_FRAMES, stack);

    while (frame && frame->caller &&
           survey->sites[frame->caller].location == survey->sites[stack].location)
        frame = ais_profile_row(survey->profile, AIS_FRAMES, frame->caller);
    return frame;
}

/* Whether the stack passes through the same function as the frame, and by the same callers. */
static bool passes_through(const struct ais_profile *profile, ais_id stack,
                           const struct ais_frame *other)
{
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);

    while (frame && frame->caller != other->caller)
        frame = ais_profile_row(profile, AIS_FRAMES, frame->caller);
    return frame && location_function(profile, frame->location) ==
                        location_function(profile, other->location);
}

/*
 * When workers take turns at a lock, the path runs from holder to holder and meets no wait. The
 * waiters would have done the same work side by side, so that time is at stake all the same.
 */
static uint64_t serialised_ns(const struct survey *survey, const struct contention *lock,
                              const struct suspect *suspect, uint64_t lost_ns)
{
    const struct ais_profile *profile = survey->profile;
    const struct ais_sample *longest = &(struct ais_sample){0};
    uint64_t on_path_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (count_or_zero(sample->wait_ns) > longest->wait_ns &&
            is_wait_for(survey, sample, suspect))
            longest = sample;
    }

    const struct ais_frame *waiter = site_frame(survey, longest->stack);

    for (ais_id id = waiter ? ais_profile_count(profile, AIS_SAMPLES) : 0; id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (sample->critical_ns && sample->process == longest->process &&
            survey->sites[sample->stack].location == lock->holder.line &&
            passes_through(profile, sample->stack, waiter))
            count_add(&on_path_ns, sample->critical_ns);
    }
    on_path_ns = on_path_ns < lock->held_ns ? on_path_ns : lock->held_ns;
    return count_scaled(on_path_ns, lost_ns, count_sum(lost_ns, on_path_ns));
}

static void report(struct diagnosis *diagnosis, const struct contention *lock, uint64_t lost_ns)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct share *waiter = &lock->waiter;
    bool gil = waiter->cause == AIS_TIME_GIL;
    struct suspect suspect = {
        .file = waiter->file, .process = waiter->process, .object = waiter->lock};
    uint64_t elapsed_ns = diagnosis_elapsed(diagnosis, lost_ns, is_wait_for, &suspect);
    uint64_t one_waiter_ns = count_scaled(lock->longest_ns, lost_ns, lock->waited_ns);
    uint64_t in_turns_ns = gil ? 0 : serialised_ns(&diagnosis->survey, lock, &suspect, lost_ns);

    /* The holder of a file's lock is not known, so the path may run through it unnoticed. */
    if (waiter->file && elapsed_ns < one_waiter_ns)
        elapsed_ns = one_waiter_ns;
    if (elapsed_ns < in_turns_ns)
        elapsed_ns = in_turns_ns;
    if (!diagnosis_matters(diagnosis, elapsed_ns))
        return;
    diagnosis_add(diagnosis, (struct ais_finding){
                                 gil ? "gil-contention" : "lock-contention",
                                 profile_format(profile, "Threads waited %s in all for %s%s.%s",
                                                ais_duration(lock->waited_ns).text,
                                                gil            ? "the "
                                                : waiter->file ? "a lock on "
                                                               : "",
                                                waiter->lock, holder_words(profile, lock)),
                                 remedy(lock), waiter->file ? waiter->lock : "",
                                 gil && lock->holder.line ? lock->holder.line : waiter->line,
                                 lock->waited_ns, elapsed_ns});
}

static bool is_deadlocked(const struct diagnosis *diagnosis, const struct contention *lock)
{
    const struct ais_profile *profile = diagnosis->profile;

    for (ais_id id = ais_profile_count(profile, AIS_BLOCKED); diagnosis->deadlocked && id; id--) {
        const struct ais_blocked *thread = ais_profile_row(profile, AIS_BLOCKED, id);

        if (thread->cause == AIS_TIME_LOCK && (thread->stuck || !thread->inspected) &&
            lock->waiter.lock && strcmp(thread->object, lock->waiter.lock) == 0)
            return true;
    }
    return false;
}

void diagnose_contention(struct diagnosis *diagnosis)
{
    struct shares shares = collect(diagnosis);
    unsigned idle = idle_causes(diagnosis->profile);

    for (const struct share *next = shares.items; next && next < shares.items + shares.count;) {
        struct contention lock = take_lock(&next, shares.items + shares.count, idle);
        uint64_t lost_ns = contended_ns(diagnosis->profile, &lock, idle);

        if (is_serious(diagnosis, &lock, lost_ns) && !is_deadlocked(diagnosis, &lock))
            report(diagnosis, &lock, lost_ns);
    }
    free(shares.items);
}
