/*
 * Time runs backwards here. The walk keeps a chain of threads, each of which waits for the next,
 * and charges the time to the last.
 *
 * A waker always answers for the wait itself. Whether it also answers for what the waiter did
 * before depends on the wait's size: a thread that is told to stop and then joined is waited for
 * too, but only for a moment, and has not set the length of the run.
 */
#include "analysis/path/walk.h"

#include <stdlib.h>

#include "analysis/children.h"
#include "base/array.h"

enum {
    LONGEST_CHAIN = 64,
    SUBSTANTIAL_PART = 8, /* a wait of less than one part in this many is slight */
    LONGEST_SEARCH = 1024,
    LONGEST_WAKING_NS = 100 * 1000 * 1000,
};

struct link {
    const struct history *thread;
    uint64_t floor_ns;       /* it is left at this time, at the latest */
    const struct span *wait; /* of the link before */
    enum waker_kind kind;
    uint64_t woke_ns; /* when it ended that wait; 0 if that is not exactly known */
    uint64_t slept_ns;
    uint64_t spare_ns; /* in waits that nobody is known to have ended, before that wait began */
};

/* Who ended a thread's latest wait that had a waker. */
struct precedent {
    const struct span *wait;
    struct waker waker;
};

struct walk {
    struct path *path;
    uint64_t now_ns;
    struct link chain[LONGEST_CHAIN];
    unsigned length;
    struct precedent *precedents; /* by history */
    bool out_of_memory;
};

void lead_vote(struct lead *lead, struct lead other)
{
    if (lead->waiter == other.waiter && lead->link == other.link)
        lead->margin_ns += other.margin_ns;
    else if (lead->margin_ns >= other.margin_ns)
        lead->margin_ns -= other.margin_ns;
    else
        *lead = (struct lead){other.waiter, other.link, other.margin_ns - lead->margin_ns};
}

void charge_add(struct charge *charge, uint64_t time_ns, struct lead lead)
{
    charge->time_ns += time_ns;
    lead.margin_ns = time_ns;
    lead_vote(&charge->lead, lead);
}

static const struct ais_sample *sample_of(const struct walk *walk, const struct span *span)
{
    return ais_profile_row(walk->path->profile, AIS_SAMPLES, span->sample);
}

static struct link *last_link(struct walk *walk)
{
    return &walk->chain[walk->length - 1];
}

/* The wait to name: the outermost on a line of the user's, if possible for data, not for an end. */
static struct lead lead_of(const struct walk *walk, unsigned length)
{
    struct lead lead = {0};
    int best = -1;

    for (const struct link *link = walk->chain + 1; link < walk->chain + length; link++) {
        const struct ais_sample *wait = sample_of(walk, link->wait);
        int merit = !wait                                            ? -1
                    : !walk->path->survey->sites[wait->stack].is_own ? 0
                    : link->kind == WAKER_FINISHED                   ? 1
                                                                     : 2;

        if (merit > best) {
            best = merit;
            lead =
                (struct lead){link->wait->sample,
                              link->wait->role == SPAN_ASLEEP ? AIS_LINK_POLLED : AIS_LINK_WAITED};
        }
    }
    return lead;
}

/* Goes back to `from_ns`, through the waits of so many links. Returns the time that passed. */
static uint64_t advance(struct walk *walk, uint64_t from_ns, unsigned length)
{
    uint64_t until_ns = walk->now_ns;

    for (const struct link *link = walk->chain + 1; link < walk->chain + length; link++)
        walk->path->charges[link->wait->sample].followed_ns +=
            count_difference(until_ns, count_max(from_ns, link->wait->start_ns));
    walk->now_ns = from_ns;
    return until_ns - from_ns;
}

static void charge_span(struct walk *walk, const struct span *span, uint64_t from_ns,
                        unsigned length)
{
    const struct history *thread = walk->chain[length - 1].thread;
    struct charge *charge =
        span->sample ? &walk->path->charges[span->sample] : &walk->path->untold[thread->process];

    charge_add(charge, advance(walk, from_ns, length), lead_of(walk, length));
    charge->tid = thread->tid;
}

static void charge_to_wait(struct walk *walk, uint64_t from_ns)
{
    charge_span(walk, last_link(walk)->wait, from_ns, walk->length - 1);
}

/* Samples are not at their true times, so a waker may seem idle. It did what it last did. */
static void charge_to_latest_work(struct walk *walk, const struct span *span, uint64_t from_ns)
{
    const struct span *first = last_link(walk)->thread->spans, *work = span;

    while (work > first && span - work < LONGEST_SEARCH && !span_is_busy(work))
        work--;
    if (!span_is_busy(work))
        charge_to_wait(walk, from_ns);
    else
        charge_span(walk, work, from_ns, walk->length);
}

/* The last thread has nothing left to do for the one that waits for it. */
static void charge_while_idle(struct walk *walk, const struct span *span, uint64_t from_ns)
{
    const struct span *wait = last_link(walk)->wait;

    from_ns = count_max(from_ns, wait->start_ns);
    if (!wait->exact || !span->exact)
        charge_to_latest_work(walk, span, from_ns);
    else if (last_link(walk)->woke_ns && walk->now_ns - from_ns <= LONGEST_WAKING_NS &&
             span_length_ns(wait) > walk->now_ns - from_ns)
        walk->path->charges[wait->sample].queued_ns += advance(walk, from_ns, walk->length - 1);
    else
        charge_to_wait(walk, from_ns);
}

static uint64_t waited_since(const struct span *wait, uint64_t from_ns)
{
    uint64_t waited_ns = 0;

    for (unsigned i = 0; wait && wait->end_ns > from_ns && i < LONGEST_SEARCH;
         wait = span_previous(wait), i++)
        waited_ns += wait->end_ns - count_max(wait->start_ns, from_ns);
    return waited_ns;
}

/* A thread that loops around a sleep finishes that sleep before it sees that it is to stop. */
static bool only_finished_its_sleep(const struct history *thread, const struct span *wait)
{
    const struct span *span = history_span_at(thread, wait->start_ns);

    return span && span->role == SPAN_ASLEEP && span->previous && !span->repeated;
}

/* Nothing is recorded of a child before its exec, so that time stays with the parent's wait. */
static uint64_t start_of_record(const struct walk *walk, const struct history *thread)
{
    const struct span *span =
        history_span_at(walk->chain[walk->length - 1].thread, thread->start_ns);
    const struct ais_sample *sample = span && thread->is_first ? sample_of(walk, span) : NULL;

    return sample && is_child_start(sample->object) ? span->end_ns : thread->start_ns;
}

/* How far back the waker answers for the time. */
static uint64_t reach_of(const struct walk *walk, const struct span *wait, struct waker waker)
{
    const struct history *thread = waker.thread;
    const struct ais_process *process =
        ais_profile_row(walk->path->profile, AIS_PROCESSES, thread->process);
    uint64_t from_ns = start_of_record(walk, thread), life_ns = thread->end_ns - thread->start_ns;

    if (waker.kind == WAKER_SERVED)
        return wait->start_ns;
    if (waker.kind == WAKER_FINISHED) {
        if (only_finished_its_sleep(thread, wait) ||
            (thread->is_first && process->state == AIS_KILLED))
            return wait->start_ns;
    } else {
        /* Samples cannot tell who waited for whom just then, unless one of the two never waits. */
        if (!wait->exact &&
            history_busy_ns(thread, 0, UINT64_MAX) < life_ns - life_ns / SUBSTANTIAL_PART)
            return wait->start_ns;
        if (wait->previous)
            from_ns = count_max(from_ns, span_previous(wait)->end_ns);
    }
    return from_ns < wait->start_ns &&
                   waited_since(wait, from_ns) >= (wait->end_ns - from_ns) / SUBSTANTIAL_PART
               ? from_ns
               : wait->start_ns;
}

/* A wait that timed out and was made again is for whoever ended the last of them. */
static struct waker waker_by_precedent(const struct walk *walk, const struct precedent *precedent,
                                       const struct span *wait)
{
    const struct history *thread = precedent->waker.thread;
    const struct ais_sample *ours = sample_of(walk, wait);
    const struct ais_sample *later = thread ? sample_of(walk, precedent->wait) : NULL;

    if (!ours || !later || ours->stack != later->stack || thread->start_ns >= walk->now_ns ||
        (*ours->object && ours->object != later->object) ||
        (wait->role == SPAN_ASLEEP && (!wait->repeated || span_previous(precedent->wait) != wait)))
        return (struct waker){0};
    return precedent->waker;
}

/* The place in the chain of the first link that has gone back beyond its wait, or 0. */
static unsigned first_overreach(const struct walk *walk)
{
    for (unsigned place = 1; place < walk->length; place++) {
        if (walk->now_ns <= walk->chain[place].wait->start_ns)
            return place;
    }
    return 0;
}

static bool is_in_chain(const struct walk *walk, const struct history *thread)
{
    for (unsigned place = 0; place < walk->length; place++) {
        if (walk->chain[place].thread == thread)
            return true;
    }
    return false;
}

static bool has_exited(const struct walk *walk, const struct history *thread)
{
    const struct ais_process *process =
        ais_profile_row(walk->path->profile, AIS_PROCESSES, thread->process);

    return process->state == AIS_EXITED;
}

/* A job that has a listener, but answered nobody and ended by itself, was no server. */
static bool is_for_work(const struct walk *walk, const struct history *thread,
                        const struct span *span)
{
    const struct ais_sample *sample = sample_of(walk, span);
    const struct channels *channels = &walk->path->wakers.channels;

    if (!sample)
        return false;
    if (sample_is_at_turnstile(walk->path->survey, sample) ||
        (sample_awaits_client(walk->path->profile, sample) && *sample->object != '['))
        return true;
    return sample_cause(walk->path->profile, sample) == AIS_TIME_EVENT &&
           (channels->has_served[thread->process] ||
            (channels->listens[thread->process] && !has_exited(walk, thread)));
}

/* A first thread that has nothing to do but keep a server alive. */
static bool only_stands_by(const struct walk *walk, const struct history *thread)
{
    const struct channels *channels = &walk->path->wakers.channels;

    return thread->is_first && !has_exited(walk, thread) && channels->has_served[thread->process] &&
           !channels->serves[thread->thread];
}

static void add_lull(struct walk *walk, const struct span *span, uint64_t from_ns, bool is_for_work)
{
    struct path *path = walk->path;

    if (array_grow(&path->lulls, path->lull_count, sizeof(struct lull)))
        path->lulls[path->lull_count++] =
            (struct lull){from_ns, walk->now_ns, span->sample, is_for_work};
    else
        walk->out_of_memory = true;
    advance(walk, from_ns, walk->length);
}

static void stay_in_wait(struct walk *walk, const struct span *span, uint64_t from_ns)
{
    struct link *link = last_link(walk);
    const struct ais_sample *sample = sample_of(walk, span);
    bool is_passive = span->role == SPAN_AWAITING && sample_is_passive(walk->path->profile, sample);
    bool is_idle =
        is_for_work(walk, link->thread, span) ||
        ((is_passive || span->role == SPAN_ASLEEP) && only_stands_by(walk, link->thread));
    unsigned overreach = first_overreach(walk);
    struct link *beyond = &walk->chain[overreach];

    beyond->spare_ns += overreach && is_passive ? walk->now_ns - from_ns : 0;
    /* Beyond the wait, a waker that has time to spare is not what holds the waiter up. */
    if (overreach && (beyond->spare_ns > span_length_ns(beyond->wait) / SUBSTANTIAL_PART ||
                      is_idle || (is_passive && span->partial) ||
                      (span->role == SPAN_ASLEEP && link->kind == WAKER_SIGNALLED &&
                       link->slept_ns < span_length_ns(link->wait) / 4))) {
        walk->length = overreach;
    } else if (walk->length > 1 && link->kind != WAKER_FINISHED &&
               (is_idle || (is_passive && span->partial && !link->wait->partial))) {
        charge_while_idle(walk, span, from_ns);
    } else if (is_idle || (is_passive && (span->partial || sample->estimated))) {
        add_lull(walk, span, from_ns, is_idle);
    } else {
        link->slept_ns += span->role == SPAN_ASLEEP ? walk->now_ns - from_ns : 0;
        charge_span(walk, span, from_ns, walk->length);
    }
}

static void follow_wait(struct walk *walk, const struct span *span, uint64_t from_ns)
{
    const struct link *link = last_link(walk);
    struct precedent *precedent = &walk->precedents[link->thread - walk->path->histories.all];
    struct waker waker = wakers_find(&walk->path->wakers, link->thread, span, walk->now_ns);
    bool woke = waker.thread && waker.kind != WAKER_FINISHED && span->exact && !span->partial &&
                span->role == SPAN_AWAITING && walk->now_ns == span->end_ns;

    if (!waker.thread)
        waker = waker_by_precedent(walk, precedent, span);
    /* A sleeper that looks for word from a thread that waits for it has only overslept. */
    if (!waker.thread || walk->length == LONGEST_CHAIN ||
        (span->role == SPAN_ASLEEP && is_in_chain(walk, waker.thread))) {
        stay_in_wait(walk, span, from_ns);
        return;
    }
    *precedent = (struct precedent){span, waker};
    if (!is_in_chain(walk, waker.thread)) {
        uint64_t floor_ns = count_max(reach_of(walk, span, waker), link->floor_ns);

        walk->chain[walk->length++] =
            (struct link){waker.thread, floor_ns, span, waker.kind, woke ? walk->now_ns : 0};
    } else if (first_overreach(walk)) {
        walk->length = first_overreach(walk);
    } else {
        charge_while_idle(walk, span, from_ns);
    }
}

/* Before a thread began, its process's first thread, or its parent's, is taken to have led to it.
 */
static void leave_at_start(struct walk *walk)
{
    struct link *link = last_link(walk);
    const struct ais_process *process =
        ais_profile_row(walk->path->profile, AIS_PROCESSES, link->thread->process);
    const struct history *parent =
        history_of_process(&walk->path->histories, walk->path->profile,
                           link->thread->is_first ? process->parent : link->thread->process);

    for (unsigned place = 0; parent && place + 1 < walk->length; place++) {
        if (walk->chain[place].thread->process == parent->process)
            parent = NULL;
    }
    if (parent && history_span_at(parent, walk->now_ns))
        link->thread = parent;
    else
        walk->length--;
}

static void step(struct walk *walk)
{
    const struct link *link = last_link(walk);
    const struct history *thread = link->thread;
    const struct span *span = history_span_at(thread, walk->now_ns);
    uint64_t from_ns = count_max(span ? span->start_ns : thread->end_ns, link->floor_ns);

    if (walk->now_ns <= link->floor_ns) {
        walk->length--;
    } else if (walk->now_ns <= thread->start_ns) {
        leave_at_start(walk);
    } else if (!span) {
        if (thread->ended || thread->is_first)
            charge_to_wait(walk, from_ns);
        else
            charge_to_latest_work(walk, &thread->spans[thread->count - 1], from_ns);
    } else if (span->role == SPAN_WORK || span->role == SPAN_LOCKED) {
        charge_span(walk, span, from_ns, walk->length);
    } else if (span->exact && walk->now_ns == link->woke_ns && span->end_ns > link->woke_ns) {
        charge_while_idle(walk, span, from_ns);
    } else {
        follow_wait(walk, span, from_ns);
    }
}

static int last_to_end_first(const void *left, const void *right)
{
    const struct history *a = *(const struct history *const *)left;
    const struct history *b = *(const struct history *const *)right;

    return compare_numbers(b->end_ns, a->end_ns) ?: compare_numbers(a->start_ns, b->start_ns)
                                                 ?: compare_numbers(a->process, b->process);
}

/* A child that outlives its forebears answers only for the time after them. */
static uint64_t end_of_forebears(const struct ais_profile *profile, ais_id id)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
    uint64_t end_ns = 0;

    for (unsigned i = 0;
         i < LONGEST_CHAIN && (process = ais_profile_row(profile, AIS_PROCESSES, process->parent));
         i++)
        end_ns = count_max(end_ns, count_or_zero(process->end_ns));
    return end_ns;
}

static void walk_from_each(struct walk *walk, const struct history **firsts, size_t count)
{
    const struct ais_profile *profile = walk->path->profile;
    const struct ais_totals *totals = ais_profile_totals(profile);
    static const struct span no_wait;

    walk->now_ns = count_sum(totals->start_ns, totals_span_ns(totals));
    qsort(firsts, count, sizeof(const struct history *), last_to_end_first);
    for (size_t i = 0; i < count; i++) {
        uint64_t floor_ns = count_max(count_max(totals->start_ns, firsts[i]->start_ns),
                                      end_of_forebears(profile, firsts[i]->process));

        if (floor_ns >= count_min(walk->now_ns, firsts[i]->end_ns))
            continue;
        walk->now_ns = count_min(walk->now_ns, firsts[i]->end_ns);
        walk->chain[0] = (struct link){firsts[i], floor_ns, &no_wait};
        for (walk->length = 1; walk->length;)
            step(walk);
    }
}

bool path_walk(struct path *path)
{
    const struct histories *histories = &path->histories;
    const struct history **firsts = calloc(histories->count + 1, sizeof(const struct history *));
    struct walk walk = {path, .precedents = calloc(histories->count + 1, sizeof(struct precedent))};
    size_t count = 0;

    walk.out_of_memory = !firsts || !walk.precedents;
    if (!walk.out_of_memory) {
        for (size_t i = 0; i < histories->count; i++) {
            if (histories->all[i].is_first)
                firsts[count++] = &histories->all[i];
        }
        walk_from_each(&walk, firsts, count);
    }
    free(firsts);
    free(walk.precedents);
    return !walk.out_of_memory;
}
