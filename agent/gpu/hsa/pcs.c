#include "gpu/hsa/sampler.h"

#include <string.h>

#include "gpu/hsa/code.h"
#include "gpu/hsa/stamps.h"
#include "intercept/binding.h"
#include "platform/kernel.h"
#include "platform/loaded.h"
#include "rprof/gpu_claim.h"
#include "sampling/stacks.h"
#include "thread/thread.h"

/* What follows is the ABI of hsa_ven_amd_pc_sampling.h, which older releases do not have. */
enum {
    PCS_HOST_TRAP,
    PCS_STOCHASTIC,
};

enum {
    PCS_POWER_OF_TWO = 1 << 0,
    PCS_WAVE_MASK = 63,
    /*
     * A new session of ROCm 6.3 clears four times as much device memory as its buffer has. At this
     * size that stays within the 2 MiB block that the runtime takes for fine-grained allocations.
     */
    BUFFER_BYTES = 480 << 10,
};

struct pcs_offer {
    uint32_t method;
    uint32_t unit; /* microseconds, cycles, instructions */
    uint64_t min_interval;
    uint64_t max_interval;
    uint64_t flags;
};

/* What both methods' records have in common. */
struct pc_sample {
    uint64_t pc;
    uint64_t execution_mask;
    uint32_t workgroup[3];
    uint32_t wave;
    uint32_t hardware_id;
    uint32_t by_method[3];
    uint64_t timestamp;
    uint64_t correlation;
};

typedef hsa_status_t offer_callback(const struct pcs_offer *offer, void *data);
typedef hsa_status_t copy_callback(void *source, size_t bytes, void *to);
typedef void ready_callback(void *data, size_t bytes, size_t lost, copy_callback *copy,
                            void *source);

static struct {
    hsa_status_t (*iterate)(hsa_agent_t agent, offer_callback *callback, void *data);
    hsa_status_t (*create)(hsa_agent_t agent, uint32_t method, uint32_t unit, size_t interval,
                           size_t latency, size_t buffer_bytes, ready_callback *callback,
                           void *data, uint64_t *handle);
    hsa_status_t (*start)(uint64_t handle);
    hsa_status_t (*flush)(uint64_t handle);
    hsa_status_t (*stop)(uint64_t handle);
    hsa_status_t (*destroy)(uint64_t handle);
} pcs;

/* The second place is for a runtime that was preloaded ahead of the agent. */
static void *look_up(const char *name)
{
    void *function = binding_target(name, (const void *)runtime.library.start);

    return function ? function : loaded_symbol(runtime.library.object, name);
}

/* By name: ROCm 6.3 fills in its extension table for these only in part. */
void pcs_bind(void)
{
    pcs.iterate = look_up("hsa_ven_amd_pcs_iterate_configuration");
    pcs.create = look_up("hsa_ven_amd_pcs_create");
    pcs.start = look_up("hsa_ven_amd_pcs_start");
    pcs.flush = look_up("hsa_ven_amd_pcs_flush");
    pcs.stop = look_up("hsa_ven_amd_pcs_stop");
    pcs.destroy = look_up("hsa_ven_amd_pcs_destroy");
}

static hsa_status_t add_offer(const struct pcs_offer *offer, void *data)
{
    struct rprof_offer *next = data;
    bool timer = offer->method == PCS_HOST_TRAP && offer->unit == RPROF_NANOSECONDS;
    /* ROCm 6 lists the driver's stochastic method, but has no buffers for it: a flush crashes. */
    bool counter = offer->method == PCS_STOCHASTIC && runtime.table_bytes >= AMD_TABLE_7_0 &&
                   (offer->unit == RPROF_CYCLES || offer->unit == RPROF_INSTRUCTIONS);
    uint64_t longest = offer->flags & PCS_POWER_OF_TWO ? RPROF_CLAIM_MAX_INTERVAL / 2 + 1
                                                       : RPROF_CLAIM_MAX_INTERVAL;
    uint64_t scale = timer ? 1000 : 1;

    while (next < (struct rprof_offer *)data + RPROF_MAX_OFFERS - 1 && next->method)
        next++;
    if (timer || counter)
        *next = (struct rprof_offer){
            .method = timer ? RPROF_HOST_TRAP : RPROF_STOCHASTIC,
            .unit = offer->unit,
            .flags = counter && offer->flags & PCS_POWER_OF_TWO ? RPROF_POWER_OF_TWO : 0,
            .min_interval = scale * (offer->min_interval ? offer->min_interval : 1),
            .max_interval = scale * (offer->max_interval < longest ? offer->max_interval : longest),
        };
    return HSA_STATUS_SUCCESS;
}

void pcs_offers(const struct gpu *gpu, struct rprof_offer offers[RPROF_MAX_OFFERS])
{
    memset(offers, 0, RPROF_MAX_OFFERS * sizeof(*offers));
    if (pcs.iterate && pcs.create && pcs.start && pcs.flush && pcs.stop && pcs.destroy)
        pcs.iterate(gpu->agent, add_offer, offers);
}

static void stream(const struct session *session, const struct pc_sample *sample,
                   const struct rprof_gpu_pc *place)
{
    const struct rprof_configuration *configuration = &session->configuration;
    struct rprof_record record = {
        .time_ns = stamp_instant(sample->timestamp),
        .pc = sample->pc,
        .weight_ns = configuration->unit == RPROF_NANOSECONDS ? configuration->interval : 0,
        .thread = sample->wave & PCS_WAVE_MASK,
        .cpu = sample->hardware_id,
        .workgroup = {sample->workgroup[0], sample->workgroup[1], sample->workgroup[2]},
        .execution_mask = sample->execution_mask,
    };
    struct writer *writer = place->origin ? agent_writer() : NULL;

    if (writer) {
        record.stack = stack_push(writer, 0, place->origin, place->address);
        writer_leave(writer);
    }
    device_stream(session->device, &record);
}

static bool publish(const struct session *session, const struct pc_sample *sample)
{
    struct rprof_gpu_pc *place = code_record(session->gpu, sample->pc);

    if (!place)
        return false;
    rprof_add(&place->samples, 1);
    if (device_is_streaming(session->device))
        stream(session, sample, place);
    return true;
}

/* On a thread of the runtime, or on one that flushes. The runtime copies all or nothing. */
static void samples_ready(void *data, size_t bytes, size_t lost, copy_callback *copy, void *source)
{
    struct session *session = data;
    size_t count = bytes / sizeof(struct pc_sample), published = 0;

    if (!runtime_enter())
        return;
    if (bytes <= BUFFER_BYTES && !copy(source, bytes, session->samples)) {
        for (size_t i = 0; i < count; i++)
            published += publish(session, &session->samples[i]);
    }
    lost += count - published;
    rprof_add(&session->gpu->record->samples_lost, lost);
    if (lost && device_is_streaming(session->device))
        device_drop(session->device, lost);
    gpu_leave();
}

bool session_could_overwrite(const struct gpu *gpu)
{
    return gpu->fine_grained_allocations && runtime.table_bytes < AMD_TABLE_NEWEST;
}

hsa_status_t session_start(struct session *session, struct rprof_configuration configuration)
{
    uint32_t method = configuration.method == RPROF_HOST_TRAP ? PCS_HOST_TRAP : PCS_STOCHASTIC;

    if (!session->samples && !(session->samples = kernel_map(BUFFER_BYTES)))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    session->configuration = configuration;

    hsa_status_t status = pcs.create(session->gpu->agent, method, configuration.unit,
                                     rprof_gpu_interval(configuration), 0, BUFFER_BYTES,
                                     samples_ready, session, &session->handle);

    if (!status) {
        status = pcs.start(session->handle);
        if (status)
            pcs.destroy(session->handle);
    }
    if (status)
        session->configuration = (struct rprof_configuration){0};
    return status;
}

void session_flush(struct session *session)
{
    /*
     * A flush swaps the GPU's two buffers while the runtime's thread goes on waiting for the first
     * to fill. The second flush swaps them back.
     */
    pcs.flush(session->handle);
    pcs.flush(session->handle);
}

void session_stop(struct session *session)
{
    pcs.stop(session->handle);
    session_flush(session);
    pcs.destroy(session->handle);
    session->configuration = (struct rprof_configuration){0};
}
