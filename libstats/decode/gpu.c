/* GPUs, their kernels and copies, and their PC samples. */
#include <inttypes.h>

#include "base/counts.h"
#include "decode/gpu.h"
#include "proc/topology.h"
#include "rprof/sampling.h"
#include "symbols/symbolizer.h"

_Static_assert((int)AIS_TO_PEER == RPROF_TO_PEER && (int)AIS_PATH_FALLBACK == RPROF_PATH_FALLBACK &&
                   (int)AIS_CAUSE_NOT_DIRECT == RPROF_CAUSE_NOT_DIRECT,
               "the segment's enums are the public ones");

ais_id gpu_row_of(const struct decoder *decoder, unsigned type, rprof_ref ref)
{
    uint64_t first_word;

    return snapshot_get(decoder->snapshot, type, ref, &first_word, sizeof(first_word))
               ? decoded_id(decoder, ref)
               : 0;
}

bool gpu_owner_has_ended(const struct decoder *decoder)
{
    const struct ais_process *process =
        ais_profile_row(decoder->profile, AIS_PROCESSES, decoder->process);

    return process && process->state != AIS_RUNNING;
}

/* Work is counted after it is submitted, so a snapshot may find some of it timed already. */
static struct rprof_gpu_work settled(struct decoder *decoder, struct rprof_gpu_work work)
{
    work.count = work.count > work.timed_count ? work.count : work.timed_count;
    work.bytes = work.bytes > work.timed_bytes ? work.bytes : work.timed_bytes;
    if (work.count > work.timed_count && gpu_owner_has_ended(decoder))
        profile_gap(decoder->profile, "gpu-untimed", work.count - work.timed_count,
                    "Some GPU kernels or copies are counted but have no time: the process ended "
                    "without waiting for them, or another HSA tool took their timestamps.");
    return work;
}

static const char *sampling_text(struct ais_profile *profile, const struct rprof_gpu *gpu)
{
    if (!gpu->sampling_interval)
        return "";
    if (gpu->sampling_unit == RPROF_NANOSECONDS)
        return profile_format(profile, "host trap every %" PRIu64 " us",
                              gpu->sampling_interval / 1000);
    return profile_format(profile, "stochastic every %" PRIu64 " %s", gpu->sampling_interval,
                          gpu->sampling_unit == RPROF_CYCLES ? "cycles" : "instructions");
}

static ais_id add_gpu(struct decoder *decoder, const struct rprof_gpu *gpu)
{
    struct ais_profile *profile = decoder->profile;
    const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, decoder->process);
    uint64_t none = gpu->flags & RPROF_GPU_WATCHED ? 0 : AIS_UNKNOWN;
    const char *address =
        profile_format(profile, "%04x:%02x:%02x.%x", gpu->pci_domain, gpu->pci_location >> 8 & 0xff,
                       gpu->pci_location >> 3 & 0x1f, gpu->pci_location & 7);
    struct ais_gpu row = {
        .host = process ? process->host : "",
        .pci_address = address,
        .name = snapshot_text(decoder->snapshot, gpu->name),
        .architecture = snapshot_text(decoder->snapshot, gpu->architecture),
        /* The mounts are left out where the segment is not of this machine. */
        .numa_node = decoder->mounts ? topology_pci_node(address) : -1,
        .memory_total_bytes = gpu->memory_total_bytes ? gpu->memory_total_bytes : AIS_UNKNOWN,
        .allocations = gpu->allocations | none,
        .allocated_bytes = gpu->allocated_bytes | none,
        .peak_memory_bytes = gpu->peak_memory_bytes | none,
        .dispatches = none,
        .kernel_ns = none,
        .sampling = sampling_text(profile, gpu),
        .lost_samples = gpu->samples_lost,
    };

    return profile_add(profile, AIS_GPUS, &row);
}

static void add_use(struct decoder *decoder, ais_id id, const struct rprof_gpu *gpu)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct ais_gpu_use use = {
        .gpu = id,
        .process = decoder->process,
        .memory_bytes = gpu->memory_bytes,
        .peak_memory_bytes = gpu->peak_memory_bytes,
        .first_ns = gpu->first_ns ? snapshot_instant(snapshot, gpu->first_ns) : AIS_UNKNOWN,
        .last_ns = gpu->last_ns ? snapshot_instant(snapshot, gpu->last_ns) : AIS_UNKNOWN,
        .busy_ns = gpu->busy_ns,
        .estimated = gpu->flags & RPROF_GPU_BUSY_ESTIMATED,
    };

    if (gpu->first_ns || gpu->allocations)
        profile_add(decoder->profile, AIS_GPU_USES, &use);
    for (unsigned direction = 0; direction < RPROF_GPU_DIRECTIONS; direction++) {
        struct rprof_gpu_work work = settled(decoder, gpu->copies[direction]);
        struct ais_gpu_copies copies = {
            id, direction, work.count, work.bytes, work.timed_count, work.timed_bytes, work.time_ns,
        };

        if (work.count)
            profile_add(decoder->profile, AIS_GPU_COPIES, &copies);
    }
}

static void add_sampling_gaps(struct decoder *decoder, const struct rprof_gpu *gpu)
{
    if (gpu->samples_lost)
        profile_gap(decoder->profile, "gpu-samples-lost", gpu->samples_lost,
                    "At least this many GPU samples were lost because the runtime's buffer "
                    "overflowed; give --gpu-sampling a longer interval.");
    if (gpu->flags & RPROF_GPU_SAMPLING && gpu_owner_has_ended(decoder))
        profile_gap(decoder->profile, "gpu-samples-unflushed", 1,
                    "A process died while its GPU was sampled, and the samples that were still in "
                    "the runtime's buffer died with it; its dispatch counts are not affected.");
}

/* Adds to a kernel's row, and to its GPU's. */
static ais_id add_to_kernel(struct ais_profile *profile, const struct ais_gpu_kernel *kernel)
{
    struct ais_gpu *gpu = profile_edit(profile, AIS_GPUS, kernel->gpu);

    count_add(&gpu->dispatches, kernel->dispatches);
    count_add(&gpu->kernel_ns, kernel->time_ns);
    count_add(&gpu->samples, kernel->samples);
    return profile_add(profile, AIS_GPU_KERNELS, kernel);
}

static ais_id add_kernel(struct decoder *decoder, const struct rprof_gpu_kernel *kernel)
{
    ais_id gpu = gpu_row_of(decoder, RPROF_GPUS, kernel->gpu);
    const char *symbol = snapshot_text(decoder->snapshot, kernel->name);

    if (!gpu)
        return 0;

    struct rprof_gpu_work work = settled(decoder, kernel->work);
    struct ais_gpu_kernel row = {
        .gpu = gpu,
        .name = *symbol ? symbolizer_demangle(decoder->profile, symbol) : "[other kernels]",
        .dispatches = work.count,
        .timed = work.timed_count,
        .time_ns = work.time_ns,
        .longest_ns = kernel->longest_ns,
    };

    return add_to_kernel(decoder->profile, &row);
}

static const char *outermost_function(const struct ais_profile *profile,
                                      const struct ais_frame *frame)
{
    while (frame && frame->caller)
        frame = ais_profile_row(profile, AIS_FRAMES, frame->caller);

    const struct ais_function *function =
        frame ? location_function(profile, frame->location) : NULL;

    return function ? function->name : "[unknown code]";
}

static void add_samples(struct decoder *decoder, const struct rprof_gpu_pc *pc)
{
    struct ais_profile *profile = decoder->profile;
    ais_id gpu = gpu_row_of(decoder, RPROF_GPUS, pc->gpu);

    if (!gpu || !pc->samples)
        return;

    ais_id stack =
        pc->origin && decoder->symbolizer ? decode_address(decoder, 0, pc->origin, pc->address) : 0;
    const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);
    struct ais_gpu_kernel kernel = {gpu, outermost_function(profile, frame),
                                    .samples = pc->samples};
    ais_id id = add_to_kernel(profile, &kernel);

    if (frame)
        profile_add(profile, AIS_GPU_LINES,
                    &(struct ais_gpu_line){id, frame->location, pc->samples});
}

void gpu_decode(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_gpu gpu;
    struct rprof_gpu_kernel kernel;
    struct rprof_gpu_pc pc;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_GPUS, &at, &gpu, sizeof(gpu));) {
        ais_id id = add_gpu(decoder, &gpu);

        decoded_remember(decoder, at.ref, id);
        add_use(decoder, id, &gpu);
        add_sampling_gaps(decoder, &gpu);
    }
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_GPU_KERNELS, &at, &kernel, sizeof(kernel));)
        decoded_remember(decoder, at.ref, add_kernel(decoder, &kernel));
    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_GPU_PCS, &at, &pc, sizeof(pc));)
        add_samples(decoder, &pc);
    if (!decoder->owner->shared_key)
        gpu_decode_timeline(decoder);
    gpu_decode_storage(decoder);
}
