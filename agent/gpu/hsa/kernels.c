/*
 * The names of kernels. A library may load tens of thousands and run a few, so a name is fetched
 * and published only at the first dispatch.
 */
#include <string.h>

#include "gpu/hsa/code.h"
#include "gpu/hsa/sampler.h"
#include "platform/kernel.h"

static struct map
    loaded;              /* from kernel objects to their symbols and, once they have one, records */
static struct map named; /* from hashes to records, for a kernel that is loaded again */

static uint64_t kernel_object_of(hsa_executable_symbol_t symbol)
{
    hsa_symbol_kind_t kind = HSA_SYMBOL_KIND_VARIABLE;
    uint64_t object = 0;

    hsa.symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind);
    if (kind == HSA_SYMBOL_KIND_KERNEL)
        hsa.symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object);
    return object;
}

static hsa_status_t add_symbol(hsa_executable_t executable, hsa_executable_symbol_t symbol,
                               void *unused)
{
    struct map_entry *entry = map_insert(&loaded, kernel_object_of(symbol));

    (void)executable, (void)unused;
    if (entry)
        *entry = (struct map_entry){.key = entry->key, .number = symbol.handle};
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t remove_symbol(hsa_executable_t executable, hsa_executable_symbol_t symbol,
                                  void *unused)
{
    (void)executable, (void)unused;
    map_remove(&loaded, kernel_object_of(symbol));
    return HSA_STATUS_SUCCESS;
}

static struct rprof_gpu_kernel *publish(const struct gpu *gpu, rprof_ref name, enum need need)
{
    struct rprof_gpu_kernel record = {.gpu = segment_ref(gpu->record), .name = name};

    return gpu_publish(RPROF_GPU_KERNELS, &record, sizeof(record), need);
}

static struct rprof_gpu_kernel *record_named(const struct gpu *gpu, const char *name)
{
    uint64_t key = (uint64_t)(gpu->index + 1) << 32 | hash_bytes(name, strlen(name));
    struct map_entry *entry = map_insert(&named, key);
    struct rprof_gpu_kernel *record = entry ? entry->object : NULL;

    if (record && strcmp(segment_at(record->name), name) == 0)
        return record;

    rprof_ref text = gpu_text(name, NEED_ROW);

    record = text ? publish(gpu, text, NEED_ROW) : NULL;
    if (entry)
        entry->object = record;
    return record;
}

static struct rprof_gpu_kernel *record_of_symbol(const struct gpu *gpu,
                                                 hsa_executable_symbol_t symbol)
{
    static const char suffix[] = ".kd";
    const size_t suffix_length = sizeof(suffix) - 1;
    uint32_t length = 0;

    hsa.symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length);

    char *name = length ? kernel_map(length + 1) : NULL;

    if (!name)
        return NULL;
    hsa.symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name);
    if (length > suffix_length && strcmp(name + length - suffix_length, suffix) == 0)
        name[length - suffix_length] = '\0';

    struct rprof_gpu_kernel *record = record_named(gpu, name);

    kernel_unmap(name, length + 1);
    return record;
}

static struct rprof_gpu_kernel *other_kernels(struct gpu *gpu)
{
    if (!gpu->other_kernels)
        gpu->other_kernels = publish(gpu, 0, NEED_ESSENTIAL);
    return gpu->other_kernels;
}

struct rprof_gpu_kernel *kernel_record(struct gpu *gpu, uint64_t kernel_object)
{
    struct map_entry *entry = map_find(&loaded, kernel_object);

    if (!entry)
        return other_kernels(gpu);
    if (!entry->object)
        entry->object = record_of_symbol(gpu, (hsa_executable_symbol_t){entry->number});
    if (!entry->object)
        entry->object = other_kernels(gpu);
    return entry->object;
}

static hsa_status_t freeze(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = hsa.executable_freeze(executable, options);

    if (!status && runtime_enter()) {
        hsa.iterate_symbols(executable, add_symbol, NULL);
        code_add(executable);
        gpu_leave();
    }
    return status;
}

static hsa_status_t destroy(hsa_executable_t executable)
{
    /* Its samples can be named only while its code is still at their addresses. */
    samplers_flush();
    if (runtime_enter()) {
        hsa.iterate_symbols(executable, remove_symbol, NULL);
        code_remove(executable);
        gpu_leave();
    }
    return hsa.executable_destroy(executable);
}

void kernels_hook(struct hsa_calls *calls)
{
    calls->executable_freeze = freeze;
    calls->executable_destroy = destroy;
}

void kernels_unload(void)
{
    map_clear(&loaded);
}

void kernels_forget(void)
{
    loaded = named = (struct map){0};
}
