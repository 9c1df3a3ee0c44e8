/* Starting the runtime, and loading code. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../driver/driver.h"
#include "workload.h"

struct agent cpu, gpus[MAX_GPUS], *gpu = gpus;

static hsa_executable_t executables[MAX_GPUS];

static hsa_status_t choose_pool(hsa_amd_memory_pool_t pool, void *data)
{
    struct agent *agent = data;
    hsa_amd_segment_t segment;
    uint32_t flags;

    CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
    if (segment != HSA_AMD_SEGMENT_GLOBAL)
        return HSA_STATUS_SUCCESS;
    CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)
        agent->pool = pool;
    else
        agent->fine_grained_pool = pool;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_agent(hsa_agent_t handle, void *gpu_count)
{
    hsa_device_type_t type;

    CHECK(hsa_agent_get_info(handle, HSA_AGENT_INFO_DEVICE, &type));

    struct agent *agent = type == HSA_DEVICE_TYPE_GPU ? &gpus[(*(int *)gpu_count)++] : &cpu;

    agent->handle = handle;
    hsa_amd_agent_iterate_memory_pools(handle, choose_pool, agent);
    return HSA_STATUS_SUCCESS;
}

static void init(void)
{
    hsa_status_t status = hsa_init();
    int gpu_count = 0;

    if (status == HSA_STATUS_SUCCESS)
        CHECK(hsa_iterate_agents(add_agent, &gpu_count));
    answer("status", status);
    answer("gpus", gpu_count);
}

static void shut_down(void)
{
    CHECK(hsa_shut_down());
    forget_queues();
}

static void choose_gpu(void)
{
    gpu = &gpus[next_number()];
}

/*
 * load file|mapped|memory|freed PATH [OFFSET]: through a descriptor; from part of a mapped file, as
 * HIP does; from anonymous memory; or from memory that is made unreadable straight afterwards.
 */
static void load(void)
{
    const char *how = next_word();
    int fd = open(next_word(), O_RDONLY);
    size_t offset = next_number(), bytes = lseek(fd, 0, SEEK_END);
    bool mapped = is(how, "mapped");
    char *image = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       mapped ? MAP_PRIVATE : MAP_PRIVATE | MAP_ANONYMOUS, mapped ? fd : -1, 0);
    hsa_executable_t *executable = &executables[gpu - gpus];
    hsa_code_object_reader_t reader;

    if (!mapped)
        check(pread(fd, image, bytes, 0) == (ssize_t)bytes, "pread");
    if (is(how, "file"))
        CHECK(hsa_code_object_reader_create_from_file(fd, &reader));
    else
        CHECK(hsa_code_object_reader_create_from_memory(image + offset, bytes - offset, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    executable));
    CHECK(hsa_executable_load_agent_code_object(*executable, gpu->handle, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(*executable, NULL));
    if (is(how, "freed"))
        CHECK(mprotect(image, bytes, PROT_NONE));
    close(fd);
}

static void unload(void)
{
    CHECK(hsa_executable_destroy(executables[gpu - gpus]));
}

uint64_t kernel_object(const char *name)
{
    hsa_executable_symbol_t symbol;
    char descriptor[256];
    uint64_t object;

    snprintf(descriptor, sizeof(descriptor), "%s.kd", name);
    CHECK(hsa_executable_get_symbol_by_name(executables[gpu - gpus], descriptor, &gpu->handle,
                                            &symbol));
    CHECK(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    return object;
}

hsa_signal_t new_signal(hsa_signal_value_t value)
{
    hsa_signal_t signal;

    CHECK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

void wait_for(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) > 0)
        continue;
}

const struct command runtime_commands[] = {
    {"init", init}, {"shut_down", shut_down}, {"gpu", choose_gpu},
    {"load", load}, {"unload", unload},       {0},
};
