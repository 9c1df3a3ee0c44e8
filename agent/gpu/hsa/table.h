/* The runtime's table of functions, which it hands to tools so that they may replace entries. */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "platform/compiler.h"

/* hsa_api_trace.h declares these too, but only for C++. */
struct api_table {
    uint32_t major;
    uint32_t bytes;
    uint32_t step;
    uint32_t reserved;
    void *slots[];
};

typedef void packet_writer(const void *packets, uint64_t count);
typedef void packet_handler(const void *packets, uint64_t count, uint64_t index, void *data,
                            packet_writer *write);

/* Version 1 of hsa_amd_queue_create_desc_t, as it describes a compute queue. */
struct queue_description {
    uint16_t version;
    uint16_t flags;
    uint8_t engine; /* 0 for compute */
    uint32_t bytes;
    hsa_amd_queue_priority_t priority;
    void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data);
    void *callback_data;
    hsa_queue_t *queue;
    const uint32_t *cu_mask;
    hsa_queue_type32_t type;
    uint32_t private_bytes;
    uint32_t cu_mask_bits;
    uint32_t reserved[9];
};

_Static_assert(sizeof(struct queue_description) == 96, "as in hsa_ext_amd.h");

/* Those that a runtime lacks are NULL. */
struct hsa_calls {
    __typeof__(hsa_shut_down) *init, *shut_down;
    __typeof__(hsa_system_get_info) *system_get_info;
    __typeof__(hsa_system_get_major_extension_table) *get_extension_table;
    __typeof__(hsa_iterate_agents) *iterate_agents;
    __typeof__(hsa_agent_get_info) *agent_get_info;

    __typeof__(hsa_queue_create) *queue_create;
    __typeof__(hsa_queue_destroy) *queue_destroy;
    hsa_status_t (*queues_create)(hsa_agent_t agent, struct queue_description *all, uint32_t count);
    __typeof__(hsa_amd_queue_set_priority) *queue_set_priority;
    __typeof__(hsa_amd_queue_cu_set_mask) *queue_set_cu_mask;
    __typeof__(hsa_queue_create) *intercept_create;
    hsa_status_t (*intercept_register)(hsa_queue_t *queue, packet_handler *handler, void *data);

    __typeof__(hsa_amd_signal_create) *signal_create;
    __typeof__(hsa_signal_destroy) *signal_destroy;
    __typeof__(hsa_signal_load_relaxed) *signal_load, *signal_load_acquire;
    __typeof__(hsa_signal_store_relaxed) *signal_store, *signal_store_release;
    __typeof__(hsa_signal_store_relaxed) *signal_silent_store, *signal_silent_store_release;
    __typeof__(hsa_signal_wait_relaxed) *signal_wait, *signal_wait_acquire;
    __typeof__(hsa_signal_subtract_screlease) *signal_subtract_release;
    __typeof__(hsa_amd_signal_async_handler) *signal_async_handler;

    __typeof__(hsa_amd_profiling_set_profiler_enabled) *time_queue;
    __typeof__(hsa_amd_profiling_async_copy_enable) *time_copies;
    __typeof__(hsa_amd_profiling_get_dispatch_time) *get_dispatch_time;
    __typeof__(hsa_amd_profiling_get_async_copy_time) *get_copy_time;

    __typeof__(hsa_executable_freeze) *executable_freeze;
    __typeof__(hsa_executable_destroy) *executable_destroy;
    __typeof__(hsa_executable_iterate_symbols) *iterate_symbols;
    __typeof__(hsa_executable_symbol_get_info) *symbol_get_info;

    __typeof__(hsa_amd_agent_iterate_memory_pools) *iterate_pools;
    __typeof__(hsa_amd_memory_pool_get_info) *pool_get_info;
    __typeof__(hsa_amd_pointer_info) *pointer_info;
    __typeof__(hsa_amd_memory_pool_allocate) *pool_allocate;
    __typeof__(hsa_memory_allocate) *region_allocate;
    __typeof__(hsa_memory_free) *pool_free, *region_free;
    hsa_status_t (*physical_create)(hsa_amd_memory_pool_t pool, size_t bytes, int type,
                                    uint64_t flags, uint64_t *handle);
    hsa_status_t (*physical_release)(uint64_t handle);

    __typeof__(hsa_memory_copy) *copy;
    __typeof__(hsa_amd_memory_async_copy) *async_copy;
    __typeof__(hsa_amd_memory_async_copy_rect) *async_copy_rect;
    hsa_status_t (*async_copy_on_engine)(void *to, hsa_agent_t to_agent, const void *from,
                                         hsa_agent_t from_agent, size_t bytes, uint32_t after_count,
                                         const hsa_signal_t *after, hsa_signal_t completion,
                                         int engine, bool force_engine);
    hsa_status_t (*async_batch_copy)(const void *copies, uint32_t count, uint32_t after_count,
                                     const hsa_signal_t *after);
};

/* What the table held before the agent changed it. */
extern INTERNAL struct hsa_calls hsa;

/* How many bytes AMD's own table has tells the releases apart. */
enum amd_table_bytes {
    AMD_TABLE_5_0 = 400,
    AMD_TABLE_5_5 = 424,
    AMD_TABLE_5_6 = 456,
    AMD_TABLE_7_0 = 600,
    AMD_TABLE_NEWEST = 712,
};

/* Fills `hsa`, and returns the size of AMD's table; 0 if the layout is not a known one. */
uint32_t table_read(const struct api_table *root);

/* Puts `calls` into the slots that the runtime has. */
void table_write(struct api_table *root, const struct hsa_calls *calls);
