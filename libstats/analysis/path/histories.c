/*
 * A long call has its true edges. All other entries are samples, each of which stands for an amount
 * of the time between those calls. They are packed into that time, each as late as it can have
 * been, so that every stack keeps its share however finely the thread alternates.
 */
#include "analysis/path/histories.h"

#include <stdlib.h>

#include "analysis/paths.h"
#include "base/array.h"
#include "profile/log.h"

enum {
    MOST_SPANS_BETWEEN = 32, /* two waits of one loop */
};

/* An entry, or with no sample only the news that a thread exists. */
struct piece {
    ais_id process;
    int32_t tid;
    ais_id thread;
    struct span span;
    uint64_t weight;
    uint64_t logged_ns; /* the span's end, before that was moved */
};

struct layout {
    const struct survey *survey;
    struct history *history;
    struct span **latest_waits; /* by stack */
};

static enum span_role role_of(const struct survey *survey, const struct ais_sample *sample)
{
    switch (sample_cause(survey->profile, sample)) {
    case AIS_TIME_CPU:
    case AIS_TIME_IO:
    case AIS_TIME_FAULT:
    case AIS_TIME_RUN_QUEUE:
    case AIS_TIME_GPU:
        return SPAN_WORK;
    case AIS_TIME_LOCK:
    case AIS_TIME_GIL:
        /* The holders of these are not recorded. */
        return sample->file || starts_with(sample->object, "OpenMP") ? SPAN_AWAITING : SPAN_LOCKED;
    case AIS_TIME_SLEEP:
        return SPAN_ASLEEP;
    default:
        /* Calls on a pipe or a socket that mostly copy have waited for nobody. */
        return sample->op && !sample->cause &&
                       count_or_zero(sample->cpu_ns) > count_or_zero(sample->io_ns) / 2
                   ? SPAN_WORK
                   : SPAN_AWAITING;
    }
}

static bool piece_of_entry(const struct survey *survey, const struct ais_log_entry *entry,
                           struct piece *piece)
{
    const struct ais_sample *sample = ais_profile_row(survey->profile, AIS_SAMPLES, entry->sample);

    /* CPU time inside a call or a wait is a part of that. */
    if (!sample || !sample->process || entry->kind > AIS_LOG_WAIT ||
        (entry->kind == AIS_LOG_CPU && (sample->op || sample->cause)))
        return false;

    const struct ais_process *process =
        ais_profile_row(survey->profile, AIS_PROCESSES, sample->process);
    uint64_t end_ns = count_or_zero(entry->end_ns), weight = count_or_zero(entry->weight);
    bool exact = count_or_zero(entry->length_ns) && !entry->thinned &&
                 (!sample->estimated || process->outside);

    *piece = (struct piece){
        sample->process,
        entry->tid,
        entry->thread,
        {count_difference(end_ns, exact ? entry->length_ns : weight), end_ns,
         .sample = entry->sample, .waker = entry->waker, .role = role_of(survey, sample),
         .exact = exact, .partial = entry->partial},
        weight,
        end_ns,
    };
    return true;
}

static size_t gather(const struct survey *survey, struct piece *pieces)
{
    const struct ais_profile *profile = survey->profile;
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_LOG); id; id--)
        count += piece_of_entry(survey, ais_profile_row(profile, AIS_LOG, id), &pieces[count]);
    for (ais_id id = ais_profile_count(profile, AIS_THREADS); id; id--) {
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, id);

        if (thread->process && thread->tid > 0)
            pieces[count++] = (struct piece){thread->process, thread->tid, id};
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        pieces[count++] = (struct piece){id, process->pid};
    }
    return count;
}

static int by_thread_and_end(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    if (a->process != b->process)
        return compare_numbers(a->process, b->process);
    return compare_numbers((uint32_t)a->tid, (uint32_t)b->tid)
               ?: compare_numbers(a->span.end_ns, b->span.end_ns)
                      ?: compare_numbers(a->span.role, b->span.role)
                             ?: compare_numbers(a->weight, b->weight);
}

static void measure_life(const struct ais_profile *profile, struct history *history,
                         const struct piece *pieces, size_t count)
{
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, history->process);
    uint64_t first_ns = count_or_zero(process->start_ns), last_ns = count_or_zero(process->end_ns);
    uint64_t start_ns = UINT64_MAX, end_ns = 0;

    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        history->thread = history->thread ? history->thread : piece->thread;
        if (piece->span.sample) {
            start_ns = count_min(start_ns, piece->span.start_ns);
            end_ns = piece->span.end_ns;
        }
    }

    const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, history->thread);

    history->is_first = history->tid == process->pid;
    if (history->is_first) {
        start_ns = first_ns ? first_ns : start_ns;
        end_ns = last_ns;
        history->ended = process->state != AIS_RUNNING;
    } else if (thread && thread->tid == history->tid && count_or_zero(thread->start_ns)) {
        start_ns = thread->start_ns;
        history->ended = count_or_zero(thread->end_ns) > start_ns && thread->end_ns < last_ns;
        end_ns = count_max(end_ns, count_or_zero(thread->end_ns));
    }
    history->end_ns = count_min(end_ns, last_ns);
    history->start_ns = count_min(count_max(start_ns, first_ns), history->end_ns);
}

/*
 * Cuts the exact pieces to the thread's life, and gives the others their places in the time that
 * is left, as if that had no breaks.
 */
static void pack(const struct history *history, struct piece *pieces, size_t count)
{
    uint64_t at_ns = history->start_ns, free_ns = 0, weights = 0;

    for (struct piece *piece = pieces; piece < pieces + count; piece++) {
        struct span *span = &piece->span;
        uint64_t end_ns = count_min(count_max(span->end_ns, at_ns), history->end_ns);

        if (span->exact) {
            span->start_ns = count_min(count_max(span->start_ns, at_ns), end_ns);
            free_ns += span->start_ns - at_ns;
            span->end_ns = at_ns = end_ns;
        } else {
            span->end_ns = free_ns + (end_ns - at_ns);
            count_add(&weights, piece->weight);
        }
    }
    free_ns += history->end_ns - at_ns;

    uint64_t next_ns = free_ns, before_ns = count_min(weights, free_ns);

    for (struct piece *piece = pieces + count; piece-- > pieces;) {
        struct span *span = &piece->span;
        uint64_t length_ns =
            weights > free_ns ? count_scaled(piece->weight, free_ns, weights) : piece->weight;

        if (span->exact)
            continue;
        span->end_ns = count_min(count_max(span->end_ns, before_ns), next_ns);
        span->start_ns = next_ns = count_difference(span->end_ns, length_ns);
        before_ns = count_difference(before_ns, length_ns);
    }
}

/* Whether the thread did less between two waits than the first lasted. Being held up is nothing. */
static bool follows_at_once(const struct ais_profile *profile, const struct span *first,
                            const struct span *second)
{
    uint64_t between_ns = 0;

    for (const struct span *span = first + 1; span < second; span++) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, span->sample);

        if (span->role != SPAN_LOCKED && !(sample && sample->cause == AIS_TIME_RUN_QUEUE))
            between_ns += span_length_ns(span);
        if (between_ns > span_length_ns(first) || span - first > MOST_SPANS_BETWEEN)
            return false;
    }
    return true;
}

static void link_to_previous(struct layout *layout, struct span *span)
{
    const struct ais_sample *sample =
        ais_profile_row(layout->survey->profile, AIS_SAMPLES, span->sample);
    struct span *previous = layout->latest_waits[sample->stack];

    layout->latest_waits[sample->stack] = span;
    if (previous && previous >= layout->history->spans) {
        span->previous = (uint32_t)(span - previous);
        previous->repeated = follows_at_once(layout->survey->profile, previous, span);
    }
}

/* A sample that has been pushed past a later call is no sign that its wait was made again. */
static void append(struct layout *layout, struct span span, uint64_t length_ns, bool is_displaced)
{
    struct history *history = layout->history;
    struct span *last = &history->spans[history->count ? history->count - 1 : 0];

    if (!length_ns)
        return;
    if (history->count && !last->exact && !span.exact && last->sample == span.sample &&
        last->waker == span.waker) {
        last->end_ns += length_ns;
        return;
    }
    span.start_ns = history->count ? last->end_ns : history->start_ns;
    span.end_ns = span.start_ns + length_ns;
    if (history->count)
        span.awaited_ns = last->awaited_ns + (span_is_busy(last) ? 0 : span_length_ns(last));
    history->spans[history->count++] = span;
    if (!is_displaced && (span.role == SPAN_AWAITING || span.role == SPAN_ASLEEP))
        link_to_previous(layout, &history->spans[history->count - 1]);
}

static void lay_out(struct layout *layout, const struct piece *pieces, size_t count)
{
    const struct piece *end = pieces + count, *packed = pieces;
    uint64_t at_ns = layout->history->start_ns, free_ns = 0;

    for (const struct piece *call = pieces; call <= end; call++) {
        if (call < end && !call->span.exact)
            continue;

        uint64_t until_ns =
            free_ns + ((call < end ? call->span.start_ns : layout->history->end_ns) - at_ns);

        while (free_ns < until_ns) {
            while (packed < end && (packed->span.exact || packed->span.end_ns <= free_ns))
                packed++;

            bool is_told = packed < end && packed->span.start_ns <= free_ns;
            uint64_t next_ns = packed == end ? until_ns
                               : is_told     ? packed->span.end_ns
                                             : packed->span.start_ns;

            next_ns = count_min(next_ns, until_ns);
            append(layout, is_told ? packed->span : (struct span){0}, next_ns - free_ns,
                   is_told && packed->logged_ns < at_ns);
            free_ns = next_ns;
        }
        if (call < end) {
            append(layout, call->span, span_length_ns(&call->span), false);
            at_ns = call->span.end_ns;
        }
    }
}

static void build(struct histories *histories, struct layout *layout, struct piece *pieces,
                  size_t count)
{
    struct span *spans = histories->spans;

    for (size_t first = 0, end = 0; first < count; first = end) {
        struct history *history = layout->history = &histories->all[histories->count++];

        *history = (struct history){pieces[first].process, pieces[first].tid, .spans = spans};
        while (end < count && pieces[end].process == history->process &&
               pieces[end].tid == history->tid)
            end++;
        measure_life(layout->survey->profile, history, pieces + first, end - first);
        pack(history, pieces + first, end - first);
        lay_out(layout, pieces + first, end - first);
        spans += history->count;
        histories->by_process[history->process + 1] = histories->count;
    }
}

bool histories_build(struct histories *histories, const struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;
    size_t processes = ais_profile_count(profile, AIS_PROCESSES);
    size_t most = processes + ais_profile_count(profile, AIS_LOG) +
                  ais_profile_count(profile, AIS_THREADS) + 1;
    struct piece *pieces = calloc(most, sizeof(*pieces));
    struct layout layout = {survey, .latest_waits =
                                        calloc((size_t)ais_profile_count(profile, AIS_FRAMES) + 1,
                                               sizeof(struct span *))};

    /* Each piece may follow a gap or split a sample, and each thread may end in a gap. */
    *histories = (struct histories){
        .all = calloc(most, sizeof(struct history)),
        .by_process = calloc(processes + 2, sizeof(size_t)),
        .spans = calloc(3 * most, sizeof(struct span)),
    };

    bool has_room = pieces && layout.latest_waits && histories->all && histories->by_process &&
                    histories->spans;

    if (has_room) {
        size_t count = gather(survey, pieces);

        qsort(pieces, count, sizeof(*pieces), by_thread_and_end);
        build(histories, &layout, pieces, count);
    }
    free(pieces);
    free(layout.latest_waits);
    return has_room;
}

void histories_free(struct histories *histories)
{
    free(histories->all);
    free(histories->by_process);
    free(histories->spans);
}

static int by_tid(const void *key, const void *history)
{
    return compare_numbers(*(const uint32_t *)key,
                           (uint32_t)((const struct history *)history)->tid);
}

const struct history *history_of_thread(const struct histories *histories, ais_id process,
                                        int32_t tid)
{
    size_t first = histories->by_process[process];

    return bsearch(&tid, histories->all + first, histories->by_process[process + 1] - first,
                   sizeof(struct history), by_tid);
}

const struct history *history_of_process(const struct histories *histories,
                                         const struct ais_profile *profile, ais_id process)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);

    return row ? history_of_thread(histories, process, row->pid) : NULL;
}

static int by_instant(const void *key, const void *element)
{
    uint64_t time_ns = *(const uint64_t *)key;
    const struct span *span = element;

    return time_ns <= span->start_ns ? -1 : time_ns > span->end_ns;
}

const struct span *history_span_at(const struct history *history, uint64_t time_ns)
{
    return bsearch(&time_ns, history->spans, history->count, sizeof(struct span), by_instant);
}

static uint64_t busy_until(const struct history *history, uint64_t time_ns)
{
    time_ns = count_min(time_ns, history->end_ns);

    const struct span *span = history_span_at(history, time_ns);

    if (!span)
        return 0;
    return (span_is_busy(span) ? time_ns : span->start_ns) - history->start_ns - span->awaited_ns;
}

uint64_t history_busy_ns(const struct history *history, uint64_t from_ns, uint64_t to_ns)
{
    return count_difference(busy_until(history, to_ns), busy_until(history, from_ns));
}
