#include "gpu/hsa/code.h"

#include <hsa/hsa_ven_amd_loader.h>
#include <string.h>

#include "publish/scratch.h"

#define INFO(name) HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##name

struct code {
    struct code *next;
    hsa_executable_t executable;
    uint64_t base;
    uint64_t bytes;
    int64_t delta;
    struct code_source source;
};

static struct {
    hsa_ven_amd_loader_1_01_pfn_t loader;
    bool will_sample;
    struct code *loaded;
    struct code *spare;
    struct map records;  /* by pc */
    struct map unplaced; /* by GPU */
} code;

void code_open(bool will_sample)
{
    code.will_sample = will_sample;
    hsa.get_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof(code.loader), &code.loader);
}

static void get_info(hsa_loaded_code_object_t object, unsigned attribute, void *value)
{
    code.loader.hsa_ven_amd_loader_loaded_code_object_get_info(object, attribute, value);
}

static hsa_status_t add_object(hsa_executable_t executable, hsa_loaded_code_object_t object,
                               void *unused)
{
    struct code *added = code.spare ? code.spare : scratch_take(sizeof(*added));
    uint32_t uri_length = 0;

    (void)unused;
    if (!added)
        return HSA_STATUS_SUCCESS;
    code.spare = added->next;
    *added = (struct code){.next = code.loaded, .executable = executable};
    get_info(object, INFO(LOAD_BASE), &added->base);
    get_info(object, INFO(LOAD_SIZE), &added->bytes);
    get_info(object, INFO(LOAD_DELTA), &added->delta);
    get_info(object, INFO(CODE_OBJECT_STORAGE_MEMORY_BASE), &added->source.image);
    get_info(object, INFO(CODE_OBJECT_STORAGE_MEMORY_SIZE), &added->source.image_bytes);
    get_info(object, INFO(URI_LENGTH), &uri_length);
    if (uri_length < sizeof(added->source.uri))
        get_info(object, INFO(URI), added->source.uri);
    source_open(&added->source, code.will_sample);
    code.loaded = added;
    return HSA_STATUS_SUCCESS;
}

void code_add(hsa_executable_t executable)
{
    if (code.loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects)
        code.loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable,
                                                                              add_object, NULL);
}

static void drop(struct code **link)
{
    struct code *dropped = *link;

    *link = dropped->next;
    source_close(&dropped->source);
    dropped->next = code.spare;
    code.spare = dropped;
    /* Other code may come to these addresses. */
    map_clear(&code.records);
}

void code_remove(hsa_executable_t executable)
{
    for (struct code **link = &code.loaded; *link;) {
        if ((*link)->executable.handle == executable.handle)
            drop(link);
        else
            link = &(*link)->next;
    }
}

void code_unload(void)
{
    while (code.loaded)
        drop(&code.loaded);
}

void code_forget(void)
{
    memset(&code, 0, sizeof(code));
}

static struct rprof_gpu_pc *unplaced_record(const struct gpu *gpu)
{
    struct rprof_gpu_pc record = {.gpu = segment_ref(gpu->record)};
    struct map_entry *entry = map_insert(&code.unplaced, record.gpu);

    if (entry && !entry->object)
        entry->object = gpu_publish(RPROF_GPU_PCS, &record, sizeof(record), NEED_ESSENTIAL);
    return entry ? entry->object : NULL;
}

static struct rprof_gpu_pc *make_record(const struct gpu *gpu, uint64_t pc)
{
    struct code *object = code.loaded;

    while (object && pc - object->base >= object->bytes)
        object = object->next;

    rprof_ref origin = object ? source_origin(&object->source) : 0;

    if (!origin)
        return NULL;

    struct rprof_gpu_pc record = {segment_ref(gpu->record), origin, pc - object->delta};

    return gpu_publish(RPROF_GPU_PCS, &record, sizeof(record), NEED_ROW);
}

struct rprof_gpu_pc *code_record(const struct gpu *gpu, uint64_t pc)
{
    struct map_entry *entry = map_find(&code.records, pc);

    if (likely(entry))
        return entry->object;

    struct rprof_gpu_pc *record = make_record(gpu, pc);

    if (!record)
        return unplaced_record(gpu);
    entry = map_insert(&code.records, pc);
    if (entry)
        entry->object = record;
    return record;
}
