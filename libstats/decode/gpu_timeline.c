/* The spans and points of a process's GPUs. */
#include "base/counts.h"
#include "decode/gpu.h"
#include "rprof/sampling.h"

static void add_span(struct decoder *decoder, const struct rprof_gpu_span *span)
{
    struct ais_profile *profile = decoder->profile;
    const struct ais_gpu_kernel *kernel = ais_profile_row(
        profile, AIS_GPU_KERNELS, gpu_row_of(decoder, RPROF_GPU_KERNELS, span->owner));
    struct ais_gpu_span row = {
        .gpu = kernel ? kernel->gpu : gpu_row_of(decoder, RPROF_GPUS, span->owner),
        .process = decoder->process,
        .lane = kernel ? profile_format(profile, "queue %u", span->lane)
                       : ais_gpu_direction_name(span->lane),
        .start_ns = snapshot_instant(decoder->snapshot, span->start_ns),
        .name = kernel ? kernel->name : "copy",
        .time_ns = span->time_ns,
        .bytes = span->bytes,
    };

    if (row.gpu && row.lane)
        profile_add(profile, AIS_GPU_SPANS, &row);
}

static void add_point(struct decoder *decoder, const struct rprof_gpu_point *point)
{
    struct ais_gpu_point row = {
        .gpu = gpu_row_of(decoder, RPROF_GPUS, point->gpu),
        .process = decoder->process,
        .time_ns = snapshot_instant(decoder->snapshot, point->time_ns),
        .dispatches = point->dispatches,
        .busy_ns = point->busy_ns,
        .copied_in_bytes = point->copied_in_bytes,
        .copied_out_bytes = point->copied_out_bytes,
        .memory_bytes = point->memory_bytes,
    };

    if (row.gpu)
        profile_add(decoder->profile, AIS_GPU_POINTS, &row);
}

static uint64_t dispatches_timed(const struct snapshot *snapshot, rprof_ref gpu)
{
    struct rprof_gpu_kernel kernel;
    uint64_t timed = 0;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_KERNELS, &at, &kernel, sizeof(kernel));)
        count_add(&timed, kernel.gpu == gpu ? kernel.work.timed_count : 0);
    return timed;
}

/* The agent cannot know which change is its last, so the final point is made here. */
static void finish(struct decoder *decoder, rprof_ref ref, const struct rprof_gpu *gpu)
{
    struct rprof_gpu_point last = {
        .gpu = ref,
        .time_ns = gpu->changed_ns,
        .dispatches = dispatches_timed(decoder->snapshot, ref),
        .busy_ns = gpu->busy_ns,
        .copied_in_bytes = gpu->copies[RPROF_TO_GPU].timed_bytes,
        .copied_out_bytes = gpu->copies[RPROF_FROM_GPU].timed_bytes,
        .memory_bytes = gpu->memory_bytes,
    };
    struct ais_gpu_span rest = {
        .gpu = decoded_id(decoder, ref),
        .process = decoder->process,
        .lane = "not listed",
        .start_ns = snapshot_instant(decoder->snapshot, gpu->spans_end_ns),
        .name = "[later work is shown by the counters alone]",
        .time_ns = count_difference(gpu->last_ns, gpu->spans_end_ns),
    };

    add_point(decoder, &last);
    if (gpu->spans_end_ns)
        profile_add(decoder->profile, AIS_GPU_SPANS, &rest);
}

void gpu_decode_timeline(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_gpu_span span;
    struct rprof_gpu_point point;
    struct rprof_gpu gpu;
    unsigned gpus = 0;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_SPANS, &at, &span, sizeof(span));)
        add_span(decoder, &span);
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_POINTS, &at, &point, sizeof(point));)
        add_point(decoder, &point);
    /* Each costs a walk over the kernels, so a damaged segment's thousands are not believed. */
    for (struct cursor at = {0};
         gpus < RPROF_MAX_DEVICES && snapshot_next(snapshot, RPROF_GPUS, &at, &gpu, sizeof(gpu));) {
        if (gpu.changed_ns) {
            finish(decoder, at.ref, &gpu);
            gpus++;
        }
    }
}
