/* Copies to, from and between GPUs. */
#include "gpu/hsa/work.h"
#include "platform/clock.h"
#include "publish/gaps.h"

struct copy {
    struct gpu_lane *lane; /* NULL if it is not counted */
    uint64_t bytes;
    struct ticket ticket;
};

static struct gap batched = {
    "gpu-batch-copy",
    "Copies made with hsa_amd_memory_async_batch_copy() are not counted, since the layout of its "
    "arguments is not settled. The count is that of the copies; rocprofv3 can show their bytes.",
};

static struct gpu_lane *lane_between(struct gpu *from, struct gpu *to)
{
    if (!from)
        return to ? &to->copies[RPROF_TO_GPU] : NULL;
    return &from->copies[!to ? RPROF_FROM_GPU : to == from ? RPROF_WITHIN_GPU : RPROF_TO_PEER];
}

static struct gpu *owner_or(struct gpu *fallback, const void *buffer)
{
    bool on_host;
    struct gpu *owner = gpu_of_buffer(buffer, &on_host);

    return owner || on_host ? owner : fallback;
}

static void count(struct gpu_lane *lane, uint64_t bytes)
{
    struct rprof_gpu_work *copies = &lane->gpu->record->copies[lane->number];

    rprof_add(&copies->bytes, bytes);
    rprof_add(&copies->count, 1);
}

/* The runtime refuses a copy with no signal, and leaves the signal of an empty one alone. */
static struct copy begin(struct gpu_lane *lane, uint64_t bytes, hsa_signal_t *completion)
{
    if (!lane || !bytes || !completion->handle)
        return (struct copy){0};
    return (struct copy){lane, bytes, work_watch(lane, (struct job){.bytes = bytes}, completion)};
}

static struct copy begin_linear(const void *to, hsa_agent_t to_agent, const void *from,
                                hsa_agent_t from_agent, uint64_t bytes, hsa_signal_t *completion)
{
    if (!runtime_enter_for_work())
        return (struct copy){0};

    struct gpu *source = gpu_of_agent(from_agent), *target = gpu_of_agent(to_agent);

    /* A program may name the GPU twice to have it do the copying, wherever the memory is. */
    if (source && source == target) {
        source = owner_or(source, from);
        target = owner_or(target, to);
    }

    struct copy copy = begin(lane_between(source, target), bytes, completion);

    gpu_leave();
    return copy;
}

static hsa_status_t end(const struct copy *copy, hsa_status_t status)
{
    if (copy->lane && runtime_enter()) {
        if (status)
            work_cancel(copy->ticket);
        else
            count(copy->lane, copy->bytes);
        gpu_leave();
    }
    return status;
}

static hsa_status_t async_copy(void *to, hsa_agent_t to_agent, const void *from,
                               hsa_agent_t from_agent, size_t bytes, uint32_t after_count,
                               const hsa_signal_t *after, hsa_signal_t completion)
{
    struct copy copy = begin_linear(to, to_agent, from, from_agent, bytes, &completion);

    return end(&copy, hsa.async_copy(to, to_agent, from, from_agent, bytes, after_count, after,
                                     completion));
}

static hsa_status_t async_copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                         hsa_agent_t from_agent, size_t bytes, uint32_t after_count,
                                         const hsa_signal_t *after, hsa_signal_t completion,
                                         int engine, bool force_engine)
{
    struct copy copy = begin_linear(to, to_agent, from, from_agent, bytes, &completion);

    return end(&copy, hsa.async_copy_on_engine(to, to_agent, from, from_agent, bytes, after_count,
                                               after, completion, engine, force_engine));
}

static hsa_status_t async_copy_rect(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                    const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                    const hsa_dim3_t *range, hsa_agent_t agent,
                                    hsa_amd_copy_direction_t direction, uint32_t after_count,
                                    const hsa_signal_t *after, hsa_signal_t completion)
{
    struct copy copy = {0};

    if (to && from && range && runtime_enter_for_work()) {
        struct gpu *gpu = gpu_of_agent(agent);
        struct gpu *source = direction == hsaHostToDevice ? NULL : owner_or(gpu, from->base);
        struct gpu *target = direction == hsaDeviceToHost ? NULL : owner_or(gpu, to->base);

        copy = begin(lane_between(source, target), (uint64_t)range->x * range->y * range->z,
                     &completion);
        gpu_leave();
    }
    return end(&copy, hsa.async_copy_rect(to, to_offset, from, from_offset, range, agent, direction,
                                          after_count, after, completion));
}

static hsa_status_t async_batch_copy(const void *copies, uint32_t copy_count, uint32_t after_count,
                                     const hsa_signal_t *after)
{
    hsa_status_t status = hsa.async_batch_copy(copies, copy_count, after_count, after);

    if (!status && runtime_enter_for_work()) {
        gap_add(&batched, copy_count);
        gpu_leave();
    }
    return status;
}

/* This one has no signal, so its time is that of the call. */
static hsa_status_t blocking_copy(void *to, const void *from, size_t bytes)
{
    uint64_t start_ns = clock_now();
    hsa_status_t status = hsa.copy(to, from, bytes);
    uint64_t end_ns = start_ns + clock_between(start_ns, clock_now());

    if (status || !bytes || !runtime_enter_for_work())
        return status;

    struct gpu_lane *lane = lane_between(owner_or(NULL, from), owner_or(NULL, to));

    if (lane) {
        work_collect();
        count(lane, bytes);
        activity_add_job(&lane->gpu->activity, lane->number, (struct job){.bytes = bytes}, start_ns,
                         end_ns);
    }
    gpu_leave();
    return status;
}

/* The program may turn the stamps on, but not off. */
static hsa_status_t time_copies(bool enable)
{
    return hsa.time_copies(enable || rprof_load(&runtime.loaded));
}

void copies_hook(struct hsa_calls *calls)
{
    hsa.time_copies(true);
    calls->time_copies = time_copies;
    calls->copy = blocking_copy;
    calls->async_copy = async_copy;
    calls->async_copy_on_engine = async_copy_on_engine;
    calls->async_copy_rect = async_copy_rect;
    calls->async_batch_copy = async_batch_copy;
}
