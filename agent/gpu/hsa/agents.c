/* The runtime's GPUs, and whose memory is whose. */
#include "gpu/hsa/runtime.h"
#include "gpu/hsa/tool.h"
#include "gpu/hsa/work.h"
#include "publish/scratch.h"

enum {
    NAME_BYTES = 64, /* what the runtime writes */
};

static uint64_t global_pool_bytes(hsa_amd_memory_pool_t pool)
{
    hsa_amd_segment_t kind = HSA_AMD_SEGMENT_GROUP;
    size_t bytes = 0;

    hsa.pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &kind);
    hsa.pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &bytes);
    return kind == HSA_AMD_SEGMENT_GLOBAL ? bytes : 0;
}

/* A GPU's pools are views of the same memory, so their sizes do not add up. */
static hsa_status_t measure_pool(hsa_amd_memory_pool_t pool, void *largest)
{
    raise_to(largest, global_pool_bytes(pool));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t remember_pool(hsa_amd_memory_pool_t pool, void *gpu)
{
    struct map_entry *entry = map_insert(&runtime.pools, pool.handle);
    uint32_t flags = 0;

    if (global_pool_bytes(pool))
        hsa.pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    if (entry)
        *entry = (struct map_entry){pool.handle, gpu,
                                    !(flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)};
    return HSA_STATUS_SUCCESS;
}

static struct rprof_gpu *describe(hsa_agent_t agent)
{
    char name[NAME_BYTES + 1] = "", architecture[NAME_BYTES + 1] = "";
    uint32_t domain = 0, location = 0;
    uint64_t memory_bytes = 0;

    hsa.agent_get_info(agent, HSA_AGENT_INFO_NAME, architecture);
    hsa.agent_get_info(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_PRODUCT_NAME, name);
    hsa.agent_get_info(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_DOMAIN, &domain);
    hsa.agent_get_info(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_BDFID, &location);
    hsa.iterate_pools(agent, measure_pool, &memory_bytes);
    return gpu_record(domain, location & 0xffff, *name ? name : architecture, architecture,
                      memory_bytes);
}

static struct gpu *gpu_with_record(struct rprof_gpu *record)
{
    struct gpu *gpu = runtime.gpus;

    while (gpu && (gpu->record != record || gpu->agent.handle))
        gpu = gpu->next;
    if (gpu || !(gpu = scratch_take(sizeof(*gpu))))
        return gpu;
    gpu->record = record;
    gpu->activity = (struct activity){record, runtime.first_loaded_ns};
    gpu->next = runtime.gpus;
    gpu->index = gpu->next ? gpu->next->index + 1 : 0;
    for (unsigned direction = 0; direction < RPROF_GPU_DIRECTIONS; direction++)
        lane_open(&gpu->copies[direction], gpu, direction);
    rprof_store(&record->flags, record->flags | RPROF_GPU_WATCHED);
    rprof_release(&runtime.gpus, gpu);
    return gpu;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;

    (void)unused;
    hsa.agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);

    struct rprof_gpu *record = type == HSA_DEVICE_TYPE_GPU ? describe(agent) : NULL;
    struct gpu *gpu = record ? gpu_with_record(record) : NULL;

    if (gpu) {
        gpu->agent = agent;
        hsa.iterate_pools(agent, remember_pool, gpu);
    }
    return HSA_STATUS_SUCCESS;
}

void agents_discover(void)
{
    hsa.iterate_agents(add_agent, NULL);
}

struct gpu *gpu_of_agent(hsa_agent_t agent)
{
    struct gpu *gpu = agent.handle ? runtime.gpus : NULL;

    while (gpu && gpu->agent.handle != agent.handle)
        gpu = gpu->next;
    return gpu;
}

struct gpu *gpu_of_buffer(const void *buffer, bool *on_host)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};

    *on_host = false;
    if (!buffer || hsa.pointer_info((void *)buffer, &info, NULL, NULL, NULL) ||
        info.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
        return NULL;

    bool locked = info.type == HSA_EXT_POINTER_TYPE_LOCKED;
    struct gpu *gpu = locked ? NULL : gpu_of_agent(info.agentOwner);

    *on_host = !gpu && (locked || info.type == HSA_EXT_POINTER_TYPE_HSA);
    return gpu;
}

struct placement tool_place(const void *buffer)
{
    struct placement placement = {0};
    struct gpu *gpu = runtime.loaded ? gpu_of_buffer(buffer, &placement.on_host) : NULL;

    placement.gpu = gpu ? gpu->record : NULL;
    return placement;
}
