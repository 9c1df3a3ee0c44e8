/*
 * The agent records who signalled a condition, a semaphore or a futex, and a join or a wait for a
 * child names its thread. For any other wait there are candidates, such as the writers of a pipe,
 * and of those the likeliest is the one that was last seen to act before the wait ended.
 */
#include "analysis/path/wakers.h"

#include <stdlib.h>

#include "analysis/children.h"
#include "analysis/paths.h"
#include "base/array.h"
#include "profile/builder.h"
#include "profile/library_waits.h"

enum {
    LEAST_UNLOGGED_NS = 1000 * 1000, /* a shorter gap in the log is no wait */
    MOST_LOOKS = 1 << 22,
    MOST_SLEEPS = 4096,           /* that are traced back through one polling loop */
    LEAST_SLEEPS = 3,             /* that make a polling loop */
    WAKING_NS = 20 * 1000 * 1000, /* which a woken thread may wait for a CPU */
    NEIGHBOURS = 16,              /* children that are tried after the likeliest */
};

struct ranked_history {
    ais_id group;
    uint64_t rank;
    const struct history *history;
};

struct search {
    struct wakers *wakers;
    const struct history *waiter;
    const struct span *wait;
    const struct ais_sample *sample; /* NULL if the log has nothing for the span */
    uint64_t since_ns;               /* the wait's start, or a little earlier */
    uint64_t until_ns;
    struct waker best;
    uint64_t best_doubt;
};

static int by_group_and_rank(const void *left, const void *right)
{
    const struct ranked_history *a = left, *b = right;

    return compare_numbers(a->group, b->group)
               ?: compare_numbers(a->rank, b->rank)
                      ?: compare_numbers((uint32_t)a->history->tid, (uint32_t)b->history->tid);
}

/* How many come before the first that is past this group and rank. */
static size_t count_up_to(const struct ranked_history *list, size_t count, ais_id group,
                          uint64_t rank)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (list[middle].group < group ||
            (list[middle].group == group && list[middle].rank <= rank))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct history *last_up_to(const struct ranked_history *list, size_t count,
                                        ais_id group, uint64_t rank)
{
    size_t place = count_up_to(list, count, group, rank);

    return place && list[place - 1].group == group ? list[place - 1].history : NULL;
}

static const struct ais_process *process_of(const struct wakers *wakers,
                                            const struct history *history)
{
    return ais_profile_row(wakers->profile, AIS_PROCESSES, history->process);
}

bool wakers_open(struct wakers *wakers, struct ais_profile *profile, const struct survey *survey,
                 const struct histories *histories)
{
    size_t bytes = sizeof(struct ranked_history), count = histories->count;

    *wakers = (struct wakers){profile,
                              survey,
                              histories,
                              .by_slot = calloc(count + 1, bytes),
                              .by_end = calloc(count + 1, bytes),
                              .by_pid = calloc(count + 1, bytes),
                              .looks_left = MOST_LOOKS};
    if (!wakers->by_slot || !wakers->by_end || !wakers->by_pid)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct history *history = &histories->all[i];
        ais_id parent = process_of(wakers, history)->parent;

        wakers->by_slot[i] = (struct ranked_history){history->thread, history->start_ns, history};
        if (!history->is_first)
            continue;
        wakers->by_end[wakers->processes] =
            (struct ranked_history){parent, history->end_ns, history};
        wakers->by_pid[wakers->processes++] =
            (struct ranked_history){parent, (uint32_t)history->tid, history};
    }
    qsort(wakers->by_slot, count, bytes, by_group_and_rank);
    qsort(wakers->by_end, wakers->processes, bytes, by_group_and_rank);
    qsort(wakers->by_pid, wakers->processes, bytes, by_group_and_rank);
    return channels_open(&wakers->channels, profile, histories);
}

void wakers_close(struct wakers *wakers)
{
    channels_close(&wakers->channels);
    free(wakers->by_slot);
    free(wakers->by_end);
    free(wakers->by_pid);
}

static bool may_look(struct search *search)
{
    return search->wakers->looks_left && search->wakers->looks_left--;
}

/* Whether it is another thread, and lived during the wait. */
static bool is_eligible(const struct search *search, const struct history *thread)
{
    return thread && thread != search->waiter && thread->count &&
           thread->start_ns < search->until_ns && thread->end_ns > search->since_ns;
}

static void propose(struct search *search, const struct history *thread, enum waker_kind kind,
                    uint64_t doubt)
{
    if (is_eligible(search, thread) && (!search->best.thread || doubt < search->best_doubt)) {
        search->best = (struct waker){thread, kind};
        search->best_doubt = doubt;
    }
}

/* The number in an object such as "thread 42", or 0. */
static int32_t number_in(const struct search *search, const char *sort)
{
    const char *object = search->sample ? search->sample->object : "";

    return starts_with(object, sort) ? (int32_t)strtol(object + strlen(sort), NULL, 10) : 0;
}

static void try_recorded(struct search *search)
{
    int32_t joined = number_in(search, "thread "), tid = joined ?: search->wait->waker;

    if (tid > 0)
        propose(search, history_of_thread(search->wakers->histories, search->waiter->process, tid),
                joined ? WAKER_FINISHED : WAKER_SIGNALLED, 0);
}

static const struct history *last_child_to_end(const struct search *search)
{
    return last_up_to(search->wakers->by_end, search->wakers->processes, search->waiter->process,
                      search->until_ns);
}

static void try_living_children(struct search *search)
{
    const struct wakers *wakers = search->wakers;
    ais_id parent = search->waiter->process;
    size_t first = count_up_to(wakers->by_end, wakers->processes, parent, search->until_ns);

    for (size_t i = first;
         i < wakers->processes && i < first + NEIGHBOURS && wakers->by_end[i].group == parent; i++)
        propose(search, wakers->by_end[i].history, WAKER_FINISHED, i);
}

/* Where a polling loop began, if this is its last wait; else 0. */
static uint64_t start_of_loop(const struct span *wait)
{
    unsigned waits = 1;

    if (!wait->exact || wait->repeated || wait->partial)
        return 0;
    for (; waits < MOST_SLEEPS && wait->previous && span_previous(wait)->repeated; waits++)
        wait = span_previous(wait);
    return waits >= LEAST_SLEEPS ? wait->start_ns : 0;
}

static bool mostly_sleeps(const struct history *thread)
{
    uint64_t asleep_ns = 0;

    for (const struct span *span = thread->spans; span < thread->spans + thread->count; span++)
        asleep_ns += span->role == SPAN_ASLEEP ? span_length_ns(span) : 0;
    return asleep_ns > (thread->end_ns - thread->start_ns) / 2;
}

/* Whether the same command had ended just before it began, as in a loop. */
static bool is_run_again(const struct wakers *wakers, const struct history *child)
{
    const struct ais_process *process = process_of(wakers, child);
    size_t end = count_up_to(wakers->by_end, wakers->processes, process->parent, child->start_ns);

    for (size_t i = end;
         i && i + NEIGHBOURS > end && wakers->by_end[i - 1].group == process->parent; i--) {
        if (process_of(wakers, wakers->by_end[i - 1].history)->command == process->command)
            return true;
    }
    return false;
}

/* A shell sleeps by running a command, so its polling loop is one of waits for children. */
static void try_polled_child(struct search *search, const struct history *sleeper)
{
    const struct wakers *wakers = search->wakers;
    uint64_t from_ns = start_of_loop(search->wait);
    const struct history *other =
        last_up_to(wakers->by_end, wakers->processes, search->waiter->process, sleeper->end_ns - 1);

    if (from_ns && other && other->count && other->end_ns > sleeper->start_ns &&
        other->start_ns <
            count_min(search->until_ns, from_ns + (search->wait->end_ns - from_ns) / 2) &&
        other->end_ns - other->start_ns >= LEAST_SLEEPS * (sleeper->end_ns - sleeper->start_ns) &&
        is_run_again(wakers, sleeper) && mostly_sleeps(sleeper))
        search->best = (struct waker){other, WAKER_FINISHED};
}

static void try_child(struct search *search)
{
    const struct wakers *wakers = search->wakers;
    int32_t pid = number_in(search, "process ");
    const struct history *named =
        last_up_to(wakers->by_pid, wakers->processes, search->waiter->process, (uint32_t)pid);

    /* A child of which nothing is known, such as one on another host, keeps its time. */
    if (pid && search->wait->exact) {
        if (named && named->tid == pid)
            propose(search, named, WAKER_FINISHED, 0);
        if (search->best.thread)
            try_polled_child(search, named);
        return;
    }
    propose(search, last_child_to_end(search), WAKER_FINISHED, 0);
    if (!search->best.thread)
        try_living_children(search);
}

static bool timed_out(const struct search *search)
{
    return search->wait->waker == search->waiter->tid;
}

static bool is_near(const struct search *search, uint64_t time_ns)
{
    return time_ns > search->wait->start_ns && time_ns <= search->until_ns &&
           search->until_ns - time_ns <= count_max(WAKING_NS, span_length_ns(search->wait) / 8);
}

/*
 * When it ended, or began the wait that it was in at that time; 0 if it did neither. A wait that it
 * had already made since `from_ns` is a pause, and no finish.
 */
static uint64_t finish_of(const struct history *thread, uint64_t from_ns, uint64_t time_ns)
{
    const struct span *span = history_span_at(thread, time_ns);

    if (thread->end_ns <= time_ns)
        return thread->ended ? thread->end_ns : 0;
    if (!span || !span->exact || span->role != SPAN_AWAITING)
        return 0;
    return span->previous && span_previous(span)->start_ns > from_ns ? 0 : span->start_ns;
}

/* A child or a thread that was busy for most of the time since `from_ns`, and finished just now. */
static void try_finishers(struct search *search, uint64_t from_ns)
{
    const struct histories *histories = search->wakers->histories;
    const struct history *child = last_child_to_end(search);
    ais_id process = search->waiter->process;
    uint64_t until_ns = search->until_ns, least_ns = (until_ns - from_ns) / 2;
    bool sleeps = search->wait->role == SPAN_ASLEEP || timed_out(search);

    if (child && child->ended &&
        (sleeps ? until_ns - child->start_ns >= least_ns : is_near(search, child->end_ns)))
        propose(search, child, WAKER_FINISHED, until_ns - child->end_ns);
    for (size_t i = histories->by_process[process];
         i < histories->by_process[process + 1] && may_look(search); i++) {
        const struct history *thread = &histories->all[i];
        uint64_t finish_ns = finish_of(thread, from_ns, until_ns);

        if ((sleeps ? finish_ns > search->wait->start_ns : is_near(search, finish_ns)) &&
            history_busy_ns(thread, from_ns, until_ns) >= least_ns)
            propose(search, thread, WAKER_FINISHED, until_ns - finish_ns);
    }
}

/* About how long before the wait's end a thread last used the channel; UINT64_MAX if not in it. */
static uint64_t doubt_of(const struct search *search, const struct history *thread, uint64_t calls)
{
    uint64_t until_ns = search->until_ns;
    const struct span *span = history_span_at(thread, until_ns);

    if (!span)
        return until_ns - thread->end_ns;
    if (span->exact && span->role != SPAN_WORK && span->end_ns > until_ns) {
        bool is_timed = search->wait->exact && !search->wait->partial;

        return span->start_ns > search->wait->start_ns || !is_timed ? until_ns - span->start_ns
                                                                    : UINT64_MAX;
    }

    uint64_t spacing_ns = history_busy_ns(thread, 0, UINT64_MAX) / (calls ? calls : 1);

    if (span > thread->spans && span[-1].exact && span->start_ns > search->wait->start_ns)
        return count_min(spacing_ns, until_ns - span->start_ns);
    return spacing_ns;
}

/* A pair of sockets or an eventfd has no name, so only kin are taken to share one. */
static bool may_share(const struct search *search, const struct history *thread, const char *name)
{
    const struct ais_process *ours = process_of(search->wakers, search->waiter);
    const struct ais_process *theirs = process_of(search->wakers, thread);

    if (*name != '[' || ours == theirs)
        return true;
    return sample_cause(search->wakers->profile, search->sample) == AIS_TIME_PEER &&
           (ours->parent == thread->process || theirs->parent == search->waiter->process ||
            (ours->parent && ours->parent == theirs->parent));
}

/*
 * Of those that spin or wait together, the one that was least in such a wait. One that had no CPU
 * may only have been on its way into it.
 */
static void propose_latecomer(struct search *search, const struct history *thread)
{
    uint64_t from_ns = search->wait->start_ns, length_ns = search->until_ns - from_ns;
    uint64_t busy_ns = history_busy_ns(thread, from_ns, search->until_ns);
    const struct span *span = history_span_at(thread, search->until_ns - length_ns / 2);
    const struct ais_sample *sample =
        span ? ais_profile_row(search->wakers->profile, AIS_SAMPLES, span->sample) : NULL;
    bool is_lock = search->sample && search->sample->cause == AIS_TIME_LOCK;

    if (busy_ns >= length_ns / (is_lock ? 4 : 2))
        propose(search, thread, is_lock ? WAKER_SERVED : WAKER_SIGNALLED,
                length_ns -
                    (sample && sample->cause == AIS_TIME_RUN_QUEUE ? busy_ns / 4 : busy_ns));
}

static void try_channel(struct search *search)
{
    const struct wakers *wakers = search->wakers;
    enum ais_time_cause cause = sample_cause(wakers->profile, search->sample);
    struct channel_ends ends =
        channels_opposite(&wakers->channels, search->waiter->thread, search->sample);

    for (const struct channel_end *end = ends.first; end != ends.end && may_look(search); end++) {
        const struct history *thread = last_up_to(wakers->by_slot, wakers->histories->count,
                                                  end->thread, search->until_ns - 1);

        if (!is_eligible(search, thread) || !may_share(search, thread, end->name) ||
            (end->side == SIDE_FELLOW && thread->process == search->waiter->process &&
             cause != AIS_TIME_LOCK))
            continue;
        if (cause == AIS_TIME_MPI) {
            propose_latecomer(search, thread);
            continue;
        }

        uint64_t doubt = doubt_of(search, thread, end->calls);

        if (doubt != UINT64_MAX)
            propose(search, thread, end->side >= SIDE_SERVER ? WAKER_SERVED : WAKER_SIGNALLED,
                    doubt);
    }
}

static bool runs_in_openmp(const struct ais_profile *profile, const struct span *span)
{
    const struct ais_sample *sample =
        span ? ais_profile_row(profile, AIS_SAMPLES, span->sample) : NULL;
    const struct ais_frame *frame =
        ais_profile_row(profile, AIS_FRAMES, sample ? sample->stack : 0);

    while (frame && !function_is_openmp(location_function(profile, frame->location)))
        frame = ais_profile_row(profile, AIS_FRAMES, frame->caller);
    return frame;
}

/* OpenMP's runtime waits and wakes by itself. Its team are the threads that run its code. */
static void try_team(struct search *search)
{
    const struct histories *histories = search->wakers->histories;
    uint64_t from_ns = search->wait->start_ns;
    ais_id process = search->waiter->process;

    for (size_t i = histories->by_process[process];
         i < histories->by_process[process + 1] && may_look(search); i++) {
        const struct history *thread = &histories->all[i];
        const struct span *span =
            history_span_at(thread, search->until_ns - (search->until_ns - from_ns) / 2);

        if (span && span->role == SPAN_UNTOLD && span > thread->spans)
            span--;
        if (runs_in_openmp(search->wakers->profile, span))
            propose_latecomer(search, thread);
    }
}

/* Whether the parent lives for the child's sake: it is a rank, or the parent ends when it does. */
static bool is_launched_by(const struct wakers *wakers, const struct history *child,
                           const struct history *parent)
{
    const struct ais_process *process = process_of(wakers, child);

    if (process->rank >= 0 && process->rank != process_of(wakers, parent)->rank)
        return true;
    /* A program with threads that kills its child at the end only had it as a helper. */
    if (process->state == AIS_KILLED && count_or_zero(process_of(wakers, parent)->threads) > 1)
        return false;
    return !process_is_worker(wakers->profile, process) &&
           !wakers->channels.has_served[parent->process] &&
           count_difference(parent->end_ns, child->end_ns) <=
               (parent->end_ns - parent->start_ns) / 8;
}

/*
 * A program that does little but start another, as mpirun and timeout do, waits for that one,
 * through whatever threads and sockets of its own the news may come.
 */
static void try_launched(struct search *search)
{
    const struct wakers *wakers = search->wakers;
    const struct history *waiter = search->waiter;
    size_t end = count_up_to(wakers->by_end, wakers->processes, waiter->process, UINT64_MAX);

    if (!waiter->is_first || wakers->survey->sites[search->sample->stack].is_own ||
        history_busy_ns(waiter, 0, UINT64_MAX) > (waiter->end_ns - waiter->start_ns) / 2)
        return;
    for (size_t i = end;
         i && i + NEIGHBOURS > end && wakers->by_end[i - 1].group == waiter->process; i--) {
        const struct history *child = wakers->by_end[i - 1].history;

        if (is_eligible(search, child) && is_launched_by(wakers, child, waiter)) {
            search->best = (struct waker){child, WAKER_FINISHED};
            return;
        }
    }
}

/* Whoever came first to a file's lock never waited for it, but may have let go of it by ending. */
static void try_sibling(struct search *search)
{
    const struct wakers *wakers = search->wakers;
    const struct history *sibling =
        last_up_to(wakers->by_end, wakers->processes, process_of(wakers, search->waiter)->parent,
                   search->until_ns);

    if (sibling && sibling->ended && is_near(search, sibling->end_ns))
        propose(search, sibling, WAKER_SERVED, search->until_ns - sibling->end_ns);
}

/* A child closes its pipes, which ends a poll on them, just before it is seen to end. */
static void try_ending_child(struct search *search)
{
    try_living_children(search);

    const struct history *child = search->best.thread;

    if (child && (process_of(search->wakers, child)->state != AIS_EXITED ||
                  child->end_ns - search->until_ns > WAKING_NS))
        search->best.thread = NULL;
}

/*
 * A shell makes a pipe for each command whose output it takes. Samples of such brief reads are not
 * at their true times, so they stand for whichever brief command ran then.
 */
static void try_brief_child(struct search *search)
{
    try_child(search);
    if (search->best.thread &&
        search->best.thread->end_ns - search->best.thread->start_ns >= BRIEF_PROCESS_NS)
        search->best.thread = NULL;
}

/* A sleeper sees what has happened only once it has its lock back, as Python's must. */
static void try_polled(struct search *search)
{
    const struct span *end = search->waiter->spans + search->waiter->count, *wait = search->wait;
    uint64_t from_ns = start_of_loop(wait), until_ns = search->until_ns;

    if (!from_ns)
        return;
    for (const struct span *next = wait + 1; next < end && next <= wait + 2; next++) {
        if (next->role == SPAN_LOCKED && next->exact &&
            next->start_ns - wait->end_ns < LEAST_UNLOGGED_NS)
            search->until_ns = next->end_ns;
    }
    /* A child can be reaped only a moment after it is seen to end, so one look may miss it. */
    search->since_ns -= count_min(WAKING_NS, span_length_ns(wait) / 2);
    try_finishers(search, from_ns);
    search->since_ns = wait->start_ns;
    search->until_ns = until_ns;
    if (search->best.thread && search->best.thread->start_ns >= until_ns)
        search->best.thread = NULL;
}

static void try_all(struct search *search)
{
    enum ais_time_cause cause = sample_cause(search->wakers->profile, search->sample);
    const struct span *wait = search->wait;

    try_recorded(search);
    if (search->best.thread)
        return;
    if (cause == AIS_TIME_CHILD) {
        /* Nothing is recorded of a child before its exec. */
        if (!is_child_start(search->sample->object))
            try_child(search);
        return;
    }
    if (starts_with(search->sample->object, "OpenMP") || search->sample->estimated)
        try_team(search);
    if (!search->best.thread)
        try_channel(search);
    if (cause == AIS_TIME_MPI || (cause == AIS_TIME_PEER && *search->sample->object != '['))
        return;
    if (timed_out(search))
        try_polled(search);
    else if (!wait->partial)
        try_finishers(search, wait->start_ns);
    if (!search->best.thread && !timed_out(search) && !wait->partial) {
        if (wait->exact && (cause == AIS_TIME_EVENT || search->sample->file))
            try_ending_child(search);
        else if (search->sample->op == AIS_OP_READ)
            try_brief_child(search);
    }
    if (cause == AIS_TIME_LOCK && search->sample->file && !wait->partial)
        try_sibling(search);
    if (cause == AIS_TIME_EVENT &&
        (!search->best.thread || search->best.thread->process == search->waiter->process))
        try_launched(search);
}

/*
 * A young process does not log its waits for children, and a full log drops most of them. No
 * wrapper sees a thread sleep in a futex of its own.
 */
static void try_unlogged(struct search *search)
{
    if (search->waiter->is_first)
        propose(search, last_child_to_end(search), WAKER_FINISHED, 0);
    if (!search->best.thread && span_length_ns(search->wait) >= LEAST_UNLOGGED_NS)
        try_team(search);
}

struct waker wakers_find(struct wakers *wakers, const struct history *waiter,
                         const struct span *wait, uint64_t until_ns)
{
    const struct ais_sample *sample = ais_profile_row(wakers->profile, AIS_SAMPLES, wait->sample);
    struct search search = {wakers, waiter, wait, sample, wait->start_ns, until_ns};

    if (wait->role == SPAN_UNTOLD) {
        try_unlogged(&search);
    } else if (wait->role == SPAN_AWAITING) {
        try_all(&search);
    } else if (wait->role == SPAN_ASLEEP) {
        try_polled(&search);
    }
    return search.best;
}
