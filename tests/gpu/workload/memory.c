/* Allocating and copying. */
#include <dlfcn.h>
#include <string.h>

#include "workload.h"

static void *held[64];
static unsigned held_count;

void *allocate(const struct agent *agent, size_t bytes)
{
    static void *memory;

    CHECK(hsa_amd_memory_pool_allocate(agent->pool, bytes, 0, &memory));
    return memory;
}

/* "host", or a GPU's number. */
static const struct agent *next_agent(void)
{
    const char *word = next_word();

    return is(word, "host") ? &cpu : &gpus[*word - '0'];
}

/* allocate AGENT BYTES [region|fine] */
static void allocate_held(void)
{
    const struct agent *agent = next_agent();
    size_t bytes = next_number();
    const char *how = next_word();

    if (is(how, "fine"))
        held[held_count++] = allocate(&(struct agent){.pool = agent->fine_grained_pool}, bytes);
    else if (is(how, "region"))
        CHECK(hsa_memory_allocate((hsa_region_t){agent->pool.handle}, bytes, &held[held_count++]));
    else
        held[held_count++] = allocate(agent, bytes);
}

static void free_latest(void)
{
    CHECK(hsa_amd_memory_pool_free(held[--held_count]));
}

/* physical BYTES: makes and releases memory that has no address, as ROCm 6 allows. */
static void physical(void)
{
    hsa_status_t (*create)(hsa_amd_memory_pool_t, size_t, int, uint64_t, uint64_t *) =
        dlsym(RTLD_DEFAULT, "hsa_amd_vmem_handle_create");
    hsa_status_t (*release)(uint64_t) = dlsym(RTLD_DEFAULT, "hsa_amd_vmem_handle_release");
    uint64_t handle;

    CHECK(create(gpu->pool, next_number(), 0, 0, &handle));
    CHECK(release(handle));
}

/*
 * copy async|counted|blocking|by_gpu|refused FROM TO BYTES COUNT. With "counted" one signal counts
 * them all down; with "by_gpu" the GPU is named at both ends.
 */
static void copy(void)
{
    const char *how = next_word();
    const struct agent *from = next_agent(), *to = next_agent();
    size_t bytes = next_number();
    int64_t count = next_number();
    char *source = memset(allocate(from, bytes), 7, bytes), *target = allocate(to, bytes);
    hsa_signal_t signal = new_signal(count);
    hsa_agent_t from_agent = is(how, "by_gpu") ? gpu->handle : from->handle;
    hsa_agent_t to_agent = is(how, "by_gpu") ? gpu->handle : to->handle;

    for (int64_t i = 0; i < count; i++) {
        if (is(how, "blocking")) {
            CHECK(hsa_memory_copy(target, source, bytes));
        } else if (is(how, "refused")) {
            check(hsa_amd_memory_async_copy(target, to_agent, source, from_agent, bytes, 1, NULL,
                                            signal) == HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "a copy that waits for nothing is refused");
        } else {
            if (!is(how, "counted"))
                hsa_signal_store_relaxed(signal, 1);
            CHECK(hsa_amd_memory_async_copy(target, to_agent, source, from_agent, bytes, 0, NULL,
                                            signal));
            if (!is(how, "counted") || i == count - 1)
                wait_for(signal);
        }
    }
    answer("equal", memcmp(source, target, bytes) == 0);
    answer("signal", hsa_signal_load_scacquire(signal));
    CHECK(hsa_signal_destroy(signal));
    CHECK(hsa_amd_memory_pool_free(source));
    CHECK(hsa_amd_memory_pool_free(target));
}

const struct command memory_commands[] = {
    {"allocate", allocate_held}, {"free", free_latest}, {"physical", physical}, {"copy", copy}, {0},
};
