/* How the runtime finds the agent, loads it as a tool, and lets it go. */
#include "gpu/hsa/tool.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/hsa/code.h"
#include "gpu/hsa/runtime.h"
#include "gpu/hsa/sampler.h"
#include "gpu/hsa/work.h"
#include "intercept/binding.h"
#include "platform/clock.h"
#include "platform/loaded.h"
#include "platform/next.h"
#include "publish/gaps.h"

struct runtime runtime;

/* Whether the runtime has offered its table, whatever came of that. */
static bool offered;

/* Since ROCm 5.3, a loaded library that exports this is a tool. Lower numbers are loaded first. */
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 10;

static struct gap skipped = {
    "gpu-tool-skipped",
    "The HSA runtime did not load the agent as a tool, so GPU work is not measured. If "
    "rocprofiler is active, run without that, or set HSA_TOOLS_ROCPROFILER_V1_TOOLS=1.",
};
static struct gap unknown_runtime = {
    "gpu-runtime-unknown",
    "An HSA runtime has a table version or size that ais-stats does not know, or is the second in "
    "its process, so its GPU work is not measured. Use one of ROCm 5.0 to 7, or a newer ais-stats.",
};
static struct gap newer_runtime = {
    "gpu-runtime-newer",
    "The HSA runtime has functions that ais-stats does not know, and any queues, copies or memory "
    "made with them are not measured. If kernels are missing, use a newer ais-stats.",
};
static struct gap after_fork = {
    "gpu-after-fork",
    "A forked child used the HSA runtime that its parent had started, which ROCm does not support; "
    "that work is not measured. Start workers with spawn, or fork before using the GPU.",
};
static struct gap no_driver = {
    "gpu-unavailable",
    "The program asked for a GPU, but hsa_init() failed. Check that the amdgpu driver is loaded, "
    "and that this user or container may open /dev/kfd and /dev/dri.",
};

bool runtime_enter(void)
{
    if (!gpu_enter())
        return false;
    if (likely(runtime.loaded))
        return true;
    gpu_leave();
    return false;
}

bool runtime_enter_for_work(void)
{
    if (likely(runtime_enter()))
        return true;
    if (runtime.inherited && gpu_enter()) {
        gap_note(&after_fork);
        gpu_leave();
    }
    return false;
}

/* A program may close the runtime's library without having shut it down. */
static bool runtime_is_mapped(void)
{
    return library_around((void *)runtime.library.start).object == runtime.library.object;
}

/* Runs before the runtime's own destructors, which were registered earlier. */
static void at_exit(void *unused)
{
    (void)unused;
    if (!runtime_is_mapped())
        return;
    samplers_close();
    work_collect_if_any();
}

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static void unload(struct library library)
{
    if (runtime.loaded && library.object != runtime.library.object)
        return;
    samplers_close();
    if (!gpu_enter())
        return;
    if (runtime.loaded) {
        work_unload();
        queues_unload();
        kernels_unload();
        code_unload();
        memory_unload();
    }
    for (struct gpu *gpu = runtime.gpus; gpu; gpu = gpu->next)
        gpu->agent.handle = 0;
    map_clear(&runtime.pools);
    runtime.loaded = runtime.inherited = offered = false;
    gpu_leave();
}

static hsa_status_t add_user(void)
{
    hsa_status_t status = hsa.init();

    if (!status)
        __atomic_add_fetch(&runtime.users, 1, __ATOMIC_RELAXED);
    return status;
}

/* A runtime that skips its tools never calls OnUnload. */
static hsa_status_t remove_user(void)
{
    if (rprof_load(&runtime.loaded) && !__atomic_sub_fetch(&runtime.users, 1, __ATOMIC_RELAXED))
        unload(runtime.library);
    return hsa.shut_down();
}

static void attach(struct api_table *root, struct library library, uint32_t table_bytes)
{
    struct hsa_calls calls = hsa;

    runtime.library = library;
    runtime.table_bytes = table_bytes;
    runtime.users = 1;
    calls.init = add_user;
    calls.shut_down = remove_user;
    if (!runtime.first_loaded_ns) {
        runtime.first_loaded_ns = clock_now();
        NEXT(__cxa_atexit)(at_exit, NULL, NULL);
    }
    agents_discover();
    code_open(samplers_open());
    memory_hook(&calls);
    copies_hook(&calls);
    signals_hook(&calls);
    queues_hook(&calls);
    kernels_hook(&calls);
    table_write(root, &calls);
    runtime.loaded = true;
}

static bool load(struct api_table *root, struct library library)
{
    if (!gpu_enter())
        return false;
    environment_restore();
    offered = true;

    /* A second copy of the runtime would need a second set of hooks. */
    bool first = !runtime.loaded && !runtime.inherited;
    uint32_t table_bytes = first ? table_read(root) : 0;

    if (table_bytes)
        attach(root, library, table_bytes);
    else if (first || library.object != runtime.library.object)
        gap_note(&unknown_runtime);
    if (table_bytes > AMD_TABLE_NEWEST)
        gap_note(&newer_runtime);

    bool is_attached = runtime.loaded && library.object == runtime.library.object;

    gpu_leave();
    return is_attached;
}

/*
 * The runtime fixes the names OnLoad and OnUnload, which any library may use for something else.
 * So these take every argument register, and pass on a call that does not come from the runtime.
 */
#define REGISTERS a, b, c, d, e, f, g, h, i, j, k, l, m, n
#define ANY_PARAMETERS                                                                      \
    long a, long b, long c, long d, long e, long f, double g, double h, double i, double j, \
        double k, double l, double m, double n

long OnLoad(ANY_PARAMETERS);
long OnUnload(ANY_PARAMETERS);

static bool is_runtime(struct library library)
{
    return library.object && loaded_symbol(library.object, "hsa_shut_down");
}

EXPORT long OnLoad(ANY_PARAMETERS)
{
    struct library caller = library_around(__builtin_return_address(0));

    if (is_runtime(caller))
        return load((struct api_table *)a, caller);

    __typeof__(OnLoad) *next = BOUND(OnLoad);

    return next ? next(REGISTERS) : 0;
}

EXPORT long OnUnload(ANY_PARAMETERS)
{
    struct library caller = library_around(__builtin_return_address(0));

    if (is_runtime(caller)) {
        unload(caller);
        return 0;
    }

    __typeof__(OnUnload) *next = BOUND(OnUnload);

    return next ? next(REGISTERS) : 0;
}

int rocprofiler_register_library_api_table(const char *name, const void *import, uint32_t version,
                                           void **tables, uint64_t count, void *id);

/*
 * Since ROCm 6.1 the runtime offers its table here first, and skips OnLoad if a rocprofiler-sdk
 * tool takes it, as PyTorch's does. Such a tool moves a kernel's signal to a barrier, so only
 * beneath it does the agent get the kernel's own stamps.
 */
EXPORT int rocprofiler_register_library_api_table(const char *name, const void *import,
                                                  uint32_t version, void **tables, uint64_t count,
                                                  void *id)
{
    enum {
        NO_TOOLS = 1
    };
    __typeof__(rocprofiler_register_library_api_table) *offer =
        BOUND(rocprofiler_register_library_api_table);

    if (name && strcmp(name, "hsa") == 0 && tables && count == 1) {
        struct library library = library_around(import);

        if (is_runtime(library))
            load(tables[0], library);
    }
    return offer ? offer(name, import, version, tables, count, id) : NO_TOOLS;
}

/* Before ROCm 5.3 only HSA_TOOLS_LIB names tools; later, those that it names are loaded first. */
static bool needs_variable(const void *init)
{
    const struct link_map *object = library_around(init).object;

    return NEXT(getenv)("HSA_TOOLS_LIB") || !object ||
           !loaded_symbol(object, "hsa_amd_spm_acquire");
}

/* NOLINTNEXTLINE(readability-redundant-declaration): the header's is no prototype */
hsa_status_t hsa_init(void);

EXPORT hsa_status_t hsa_init(void)
{
    __typeof__(hsa_init) *init = BOUND(hsa_init);

    if (!init)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (!rprof_load(&offered) && needs_variable(init) && gpu_enter()) {
        environment_lend();
        gpu_leave();
    }

    hsa_status_t status = init();

    if (gpu_enter()) {
        environment_restore();
        if (runtime.inherited)
            gap_note(&after_fork);
        else if (status || !offered)
            gap_note(status ? &no_driver : &skipped);
        gpu_leave();
    }
    return status;
}

void tool_image_ends(void)
{
    if (rprof_load(&runtime.loaded) && samplers_are_running() && runtime_is_mapped())
        samplers_drain();
}

void tool_forget(void)
{
    runtime = (struct runtime){.inherited = runtime.loaded || runtime.inherited};
    environment_restore();
    work_forget();
    queues_forget();
    kernels_forget();
    code_forget();
    memory_forget();
}
