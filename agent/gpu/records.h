/* Publishing the GPU part's records. Each of these takes a writer for itself. */
#pragma once

#include "publish/writer.h"
#include "rprof/gpu.h"

/* Publishes a copy of `record`, and returns the copy; NULL if there is no room. */
void *gpu_publish(unsigned type, const void *record, uint32_t bytes, enum need need);

/* 0 if there is no room. */
rprof_ref gpu_text(const char *text, enum need need);

/* The record of a device, which is made if this image has none; or NULL. Needs the GPU lock. */
struct rprof_gpu *gpu_record(uint32_t pci_domain, uint32_t pci_location, const char *name,
                             const char *architecture, uint64_t memory_total_bytes);

void gpu_records_forget(void);

/* For a counter with one writer. */
static inline void raise_to(uint64_t *counter, uint64_t value)
{
    if (value > *counter)
        rprof_store(counter, value);
}
