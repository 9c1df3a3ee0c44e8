#include "gpu/records.h"

#include <string.h>

#include "gpu/map.h"
#include "thread/thread.h"

static struct map gpus; /* by PCI address */

void *gpu_publish(unsigned type, const void *record, uint32_t bytes, enum need need)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return NULL;

    void *copy = writer_append(writer, type, 0, bytes, need);

    if (copy) {
        memcpy(copy, record, bytes);
        writer_publish(writer, type);
    }
    writer_leave(writer);
    return copy;
}

rprof_ref gpu_text(const char *text, enum need need)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return 0;

    rprof_ref ref = writer_text(writer, text, strlen(text), need);

    writer_leave(writer);
    return ref;
}

struct rprof_gpu *gpu_record(uint32_t pci_domain, uint32_t pci_location, const char *name,
                             const char *architecture, uint64_t memory_total_bytes)
{
    struct map_entry *entry = map_insert(&gpus, ((uint64_t)pci_domain << 16 | pci_location) + 1);

    if (entry && !entry->object) {
        struct rprof_gpu gpu = {
            .name = gpu_text(name, NEED_SUMMARY),
            .architecture = gpu_text(architecture, NEED_SUMMARY),
            .pci_domain = pci_domain,
            .pci_location = pci_location,
            .memory_total_bytes = memory_total_bytes,
        };

        entry->object = gpu_publish(RPROF_GPUS, &gpu, sizeof(gpu), NEED_SUMMARY);
    }
    return entry ? entry->object : NULL;
}

void gpu_records_forget(void)
{
    gpus = (struct map){0};
}
