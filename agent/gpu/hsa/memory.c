/* Allocations of device memory. */
#include "gpu/hsa/work.h"

/* From addresses, or physical handles, to sizes and to entries of runtime.pools, which stay put. */
static struct map allocations;

/* `sign` is 1 for memory that is taken, and -1 for memory that is given back. */
static void account(struct map_entry allocation, int sign)
{
    const struct map_entry *pool = allocation.object;
    struct gpu *gpu = pool->object;

    work_collect();
    gpu->fine_grained_allocations += sign * pool->number;
    activity_set_memory(&gpu->activity, gpu->record->memory_bytes + sign * allocation.number);
}

static void hold(struct map_entry allocation)
{
    struct map_entry *entry = map_insert(&allocations, allocation.key);

    if (entry) {
        *entry = allocation;
        account(allocation, 1);
    }
}

static void allocated(uint64_t pool_handle, uint64_t key, uint64_t bytes)
{
    if (!runtime_enter_for_work())
        return;

    struct map_entry *pool = map_find(&runtime.pools, pool_handle);

    if (pool) {
        struct gpu *gpu = pool->object;

        rprof_add(&gpu->record->allocations, 1);
        rprof_add(&gpu->record->allocated_bytes, bytes);
        hold((struct map_entry){key, pool, bytes});
    }
    gpu_leave();
}

/* Comes before the call: after it, another thread may be given the same address. */
static struct map_entry before_free(uint64_t key)
{
    if (!runtime_enter())
        return (struct map_entry){0};

    struct map_entry freed = map_remove(&allocations, key);

    if (freed.object)
        account(freed, -1);
    gpu_leave();
    return freed;
}

static hsa_status_t after_free(struct map_entry freed, hsa_status_t status)
{
    if (status && freed.object && runtime_enter()) {
        hold(freed);
        gpu_leave();
    }
    return status;
}

static hsa_status_t pool_allocate(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t flags,
                                  void **address)
{
    hsa_status_t status = hsa.pool_allocate(pool, bytes, flags, address);

    if (!status)
        allocated(pool.handle, (uintptr_t)*address, bytes);
    return status;
}

/* A region is a pool by its older name, and has the same handle. */
static hsa_status_t region_allocate(hsa_region_t region, size_t bytes, void **address)
{
    hsa_status_t status = hsa.region_allocate(region, bytes, address);

    if (!status)
        allocated(region.handle, (uintptr_t)*address, bytes);
    return status;
}

static hsa_status_t physical_create(hsa_amd_memory_pool_t pool, size_t bytes, int type,
                                    uint64_t flags, uint64_t *handle)
{
    hsa_status_t status = hsa.physical_create(pool, bytes, type, flags, handle);

    if (!status)
        allocated(pool.handle, *handle, bytes);
    return status;
}

static hsa_status_t pool_free(void *address)
{
    struct map_entry freed = before_free((uintptr_t)address);

    return after_free(freed, hsa.pool_free(address));
}

static hsa_status_t region_free(void *address)
{
    struct map_entry freed = before_free((uintptr_t)address);

    return after_free(freed, hsa.region_free(address));
}

static hsa_status_t physical_release(uint64_t handle)
{
    struct map_entry freed = before_free(handle);

    return after_free(freed, hsa.physical_release(handle));
}

void memory_hook(struct hsa_calls *calls)
{
    calls->pool_allocate = pool_allocate;
    calls->pool_free = pool_free;
    calls->region_allocate = region_allocate;
    calls->region_free = region_free;
    calls->physical_create = physical_create;
    calls->physical_release = physical_release;
}

void memory_unload(void)
{
    for (struct gpu *gpu = runtime.gpus; gpu; gpu = gpu->next) {
        gpu->fine_grained_allocations = 0;
        if (gpu->record->memory_bytes)
            activity_set_memory(&gpu->activity, 0);
    }
    map_clear(&allocations);
}

void memory_forget(void)
{
    allocations = (struct map){0};
}
