#include "gpu/hsa/work.h"

#include <string.h>

#include "gpu/hsa/stamps.h"
#include "platform/clock.h"
#include "publish/scratch.h"

enum signal_kind {
    OWN,
    BORROWED,
    RELAYED,
    SIGNAL_KINDS
};

enum {
    /* A lane's work may end out of order, so a collection looks past this many unfinished jobs. */
    LOOK_AHEAD = 8,
    /* How far the GPU's clock and the host's may disagree. */
    CLOCK_SLACK_NS = 200 * 1000,
};

struct work {
    struct gpu_lane *lane; /* NULL once it has been retired */
    TAILQ_ENTRY(work) pending;
    struct work *next_spare;
    uint64_t serial;
    enum signal_kind kind;
    bool is_job;
    struct job job;
    uint64_t submitted_ns;
    hsa_signal_t signal;
    hsa_signal_t relay_to;
    hsa_signal_value_t armed; /* the signal's value and end stamp at the submission */
    uint64_t earlier_stamp;
};

static struct {
    LIST_HEAD(, gpu_lane) lanes; /* that have pending work */
    struct map borrowed;         /* from signals to their work */
    struct work *spare[SIGNAL_KINDS];
    uint64_t serial;
} watch;

static void recycle(struct work *work)
{
    work->next_spare = watch.spare[work->kind];
    watch.spare[work->kind] = work;
}

static void relay(const struct work *work)
{
    if (!map_find(&watch.borrowed, work->relay_to.handle)) {
        signal_fields(work->relay_to)->start_ts = signal_fields(work->signal)->start_ts;
        signal_fields(work->relay_to)->end_ts = signal_fields(work->signal)->end_ts;
    }
    hsa.signal_subtract_release(work->relay_to, 1);
}

/* Relayed work is recycled by its handler, which the runtime has yet to call. */
static void retire(struct work *work)
{
    struct gpu_lane *lane = work->lane;

    TAILQ_REMOVE(&lane->pending, work, pending);
    if (--lane->count == 0)
        LIST_REMOVE(lane, with_work);
    work->lane = NULL;
    if (work->kind == BORROWED)
        map_remove(&watch.borrowed, work->signal.handle);
    if (work->kind != RELAYED)
        recycle(work);
}

static void abandon(struct work *work)
{
    retire(work);
    if (work->kind == RELAYED)
        hsa.signal_store_release(work->signal, 0);
}

/* A signal keeps the stamps of its last use until the GPU writes new ones. */
static bool read_stamps(const struct work *work, struct interval *ran)
{
    bool stamped = work->job.kernel ? signal_fields(work->signal)->end_ts != work->earlier_stamp &&
                                          stamps_of_dispatch(work->lane->gpu, work->signal, ran)
                                    : stamps_of_copy(work->signal, ran);

    return stamped && ran->start_ns + CLOCK_SLACK_NS >= work->submitted_ns &&
           ran->end_ns <= clock_now() + CLOCK_SLACK_NS;
}

/* Publishes and retires the work if it has ended. */
static bool try_finish(struct work *work)
{
    hsa_signal_value_t value = hsa.signal_load_acquire(work->signal);
    struct interval ran;

    if (value >= work->armed)
        return false;
    if (work->is_job && read_stamps(work, &ran))
        activity_add_job(&work->lane->gpu->activity, work->lane->number, work->job, ran.start_ns,
                         ran.end_ns);
    else if (work->is_job && value > 0)
        return false; /* other work that shares the signal has ended */
    if (work->kind == RELAYED)
        relay(work);
    retire(work);
    return true;
}

static void collect_lane(struct gpu_lane *lane, unsigned look_ahead)
{
    for (struct work *work = TAILQ_FIRST(&lane->pending), *next; work; work = next) {
        next = TAILQ_NEXT(work, pending);
        if (!try_finish(work) && !look_ahead--)
            break;
    }
}

void work_collect(void)
{
    for (struct gpu_lane *lane = LIST_FIRST(&watch.lanes), *next; lane; lane = next) {
        next = LIST_NEXT(lane, with_work);
        collect_lane(lane, LOOK_AHEAD);
    }
}

void work_collect_if_any(void)
{
    if (rprof_load(&watch.lanes.lh_first) && runtime_enter()) {
        work_collect();
        gpu_leave();
    }
}

void work_return_signal(hsa_signal_t signal)
{
    if (!rprof_load(&watch.borrowed.count) || !runtime_enter())
        return;

    struct map_entry *entry = map_find(&watch.borrowed, signal.handle);
    struct work *work = entry ? entry->object : NULL;

    if (work && !try_finish(work))
        abandon(work);
    gpu_leave();
}

/* On the runtime's thread, for the sake of whoever waits for the program's signal. */
static bool relayed_work_ended(hsa_signal_value_t value, void *data)
{
    struct work *work = data;

    (void)value;
    if (runtime_enter()) {
        /* The work that borrowed the signal goes first, if it can, and so frees its stamps. */
        work_collect();
        if (work->lane)
            try_finish(work);
        recycle(work);
        gpu_leave();
    }
    return false;
}

static struct work *take_work(enum signal_kind kind)
{
    struct work *work = watch.spare[kind];

    if (work) {
        watch.spare[kind] = work->next_spare;
        return work;
    }

    hsa_signal_t signal = {0};

    if (kind != BORROWED &&
        hsa.signal_create(1, 0, NULL, kind == OWN ? HSA_AMD_SIGNAL_AMD_GPU_ONLY : 0, &signal))
        return NULL;
    work = scratch_take(sizeof(*work));
    if (work)
        *work = (struct work){.kind = kind, .signal = signal};
    return work;
}

static bool arm(struct work *work, hsa_signal_t completion)
{
    if (work->kind == BORROWED) {
        struct map_entry *entry = map_insert(&watch.borrowed, completion.handle);

        if (entry)
            entry->object = work;
        work->signal = completion;
        return entry;
    }
    hsa.signal_silent_store(work->signal, 1);
    work->relay_to = completion;
    return work->kind == OWN || !hsa.signal_async_handler(work->signal, HSA_SIGNAL_CONDITION_LT, 1,
                                                          relayed_work_ended, work);
}

static struct work *submit(struct gpu_lane *lane, enum signal_kind kind, hsa_signal_t *completion)
{
    struct work *work = take_work(kind);

    if (!work)
        return NULL;
    if (!arm(work, *completion)) {
        recycle(work);
        return NULL;
    }
    *completion = work->signal;
    work->lane = lane;
    work->serial = ++watch.serial;
    work->is_job = false;
    work->submitted_ns = clock_now();
    work->armed = hsa.signal_load(work->signal);
    work->earlier_stamp = signal_fields(work->signal)->end_ts;
    if (lane->count++ == 0)
        LIST_INSERT_HEAD(&watch.lanes, lane, with_work);
    TAILQ_INSERT_TAIL(&lane->pending, work, pending);
    return work;
}

static bool is_on_loan(hsa_signal_t signal)
{
    struct map_entry *entry = map_find(&watch.borrowed, signal.handle);

    return entry && !try_finish(entry->object);
}

static enum signal_kind kind_for(hsa_signal_t completion)
{
    return !completion.handle ? OWN : is_on_loan(completion) ? RELAYED : BORROWED;
}

struct ticket work_watch(struct gpu_lane *lane, struct job job, hsa_signal_t *completion)
{
    collect_lane(lane, 1);

    struct work *work = submit(lane, kind_for(*completion), completion);

    if (!work)
        return (struct ticket){0};
    work->is_job = true;
    work->job = job;
    return (struct ticket){work, work->serial};
}

void work_pass(struct gpu_lane *lane, hsa_signal_t *completion, bool always_watch)
{
    enum signal_kind kind = kind_for(*completion);

    if (kind == RELAYED || always_watch)
        submit(lane, kind, completion);
}

void work_cancel(struct ticket ticket)
{
    if (ticket.work && ticket.work->serial == ticket.serial && ticket.work->lane)
        abandon(ticket.work);
}

void lane_open(struct gpu_lane *lane, struct gpu *gpu, uint32_t number)
{
    lane->gpu = gpu;
    lane->number = number;
    TAILQ_INIT(&lane->pending);
}

void lane_close(struct gpu_lane *lane)
{
    collect_lane(lane, UINT32_MAX);
    while (!TAILQ_EMPTY(&lane->pending))
        abandon(TAILQ_FIRST(&lane->pending));
}

void work_unload(void)
{
    while (!LIST_EMPTY(&watch.lanes))
        lane_close(LIST_FIRST(&watch.lanes));
    /* The runtime frees every signal when it goes. */
    watch.spare[OWN] = watch.spare[RELAYED] = NULL;
}

void work_forget(void)
{
    memset(&watch, 0, sizeof(watch));
    activity_forget();
}
