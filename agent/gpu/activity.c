#include "gpu/activity.h"

#include "platform/clock.h"

enum {
    MAX_SPANS = 16384,
    /* Points lie this share of the run's age apart, so their number grows with its logarithm. */
    POINTS_PER_AGE = 128,
    MIN_POINT_GAP_NS = 5 * 1000 * 1000,
};

static uint32_t spans;

static void add_point(struct activity *gpu, uint64_t time_ns)
{
    const struct rprof_gpu *record = gpu->record;
    struct rprof_gpu_point point = {
        .gpu = segment_ref(record),
        .time_ns = time_ns,
        .dispatches = gpu->dispatches_timed,
        .busy_ns = record->busy_ns,
        .copied_in_bytes = record->copies[RPROF_TO_GPU].timed_bytes,
        .copied_out_bytes = record->copies[RPROF_FROM_GPU].timed_bytes,
        .memory_bytes = record->memory_bytes,
    };

    if (time_ns <= gpu->point_ns)
        return;
    gpu->point_ns = time_ns;
    gpu_publish(RPROF_GPU_POINTS, &point, sizeof(point), NEED_DETAIL);
}

static bool far_apart(const struct activity *gpu, uint64_t earlier_ns, uint64_t later_ns)
{
    uint64_t apart_ns = clock_between(earlier_ns, later_ns);

    return apart_ns >= MIN_POINT_GAP_NS &&
           apart_ns >= clock_between(gpu->origin_ns, later_ns) / POINTS_PER_AGE;
}

/* A pause gets a point at each end, so that the work around it is not spread over it. */
static void change_begins(struct activity *gpu, uint64_t time_ns)
{
    if (far_apart(gpu, gpu->record->changed_ns, time_ns)) {
        add_point(gpu, gpu->record->changed_ns);
        add_point(gpu, time_ns);
    }
}

static void change_ends(struct activity *gpu, uint64_t time_ns)
{
    raise_to(&gpu->record->changed_ns, time_ns);
    if (far_apart(gpu, gpu->point_ns, gpu->record->changed_ns))
        add_point(gpu, gpu->record->changed_ns);
}

static void add_span(struct rprof_gpu *record, uint32_t lane, struct job job, uint64_t start_ns,
                     uint64_t end_ns)
{
    struct rprof_gpu_span span = {
        .start_ns = start_ns,
        .time_ns = end_ns - start_ns,
        .bytes = job.bytes,
        .owner = job.kernel ? segment_ref(job.kernel) : segment_ref(record),
        .lane = lane,
    };

    if (spans < MAX_SPANS && gpu_publish(RPROF_GPU_SPANS, &span, sizeof(span), NEED_DETAIL))
        spans++;
    else if (!record->spans_end_ns || start_ns < record->spans_end_ns)
        rprof_store(&record->spans_end_ns, start_ns);
}

void activity_add_job(struct activity *gpu, uint32_t lane, struct job job, uint64_t start_ns,
                      uint64_t end_ns)
{
    struct rprof_gpu *record = gpu->record;
    struct rprof_gpu_work *work = job.kernel ? &job.kernel->work : &record->copies[lane];

    change_begins(gpu, start_ns);
    rprof_add(&work->time_ns, end_ns - start_ns);
    rprof_add(&work->timed_bytes, job.bytes);
    rprof_add(&work->timed_count, 1);
    if (job.kernel) {
        raise_to(&job.kernel->longest_ns, end_ns - start_ns);
        gpu->dispatches_timed++;
    }
    if (!record->first_ns || start_ns < record->first_ns)
        rprof_store(&record->first_ns, start_ns);
    raise_to(&record->last_ns, end_ns);

    uint64_t busy_before_ns = gpu->busy.total_ns;

    busy_add(&gpu->busy, start_ns, end_ns);
    rprof_add(&record->busy_ns, gpu->busy.total_ns - busy_before_ns);
    if (gpu->busy.estimated)
        rprof_store(&record->flags, record->flags | RPROF_GPU_BUSY_ESTIMATED);
    add_span(record, lane, job, start_ns, end_ns);
    change_ends(gpu, end_ns);
}

void activity_set_memory(struct activity *gpu, uint64_t bytes)
{
    uint64_t now_ns = clock_now();

    change_begins(gpu, now_ns);
    rprof_store(&gpu->record->memory_bytes, bytes);
    raise_to(&gpu->record->peak_memory_bytes, bytes);
    change_ends(gpu, now_ns + 1);
}

void activity_forget(void)
{
    spans = 0;
}
