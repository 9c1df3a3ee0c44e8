#include "gpu/hsa/table.h"

#include <stddef.h>
#include <string.h>

struct hsa_calls hsa;

/* The slots of the root table. */
enum part {
    CORE,
    AMD,
};

enum {
    CORE_TABLE_BYTES = 1016,
    /* ROCm 5.6 put two slots into the middle of AMD's table, and kept its version. */
    FIRST_INSERTED = 16,
    INSERTED = 2,
};

#define CALL(name) offsetof(struct hsa_calls, name)

/* Numbered as since ROCm 5.6. */
static const struct place {
    uint16_t call;
    uint8_t part;
    uint8_t slot;
} places[] = {
    {CALL(init), CORE, 0},
    {CALL(shut_down), CORE, 1},
    {CALL(system_get_info), CORE, 2},
    {CALL(iterate_agents), CORE, 5},
    {CALL(agent_get_info), CORE, 6},
    {CALL(queue_create), CORE, 7},
    {CALL(queue_destroy), CORE, 9},
    {CALL(region_allocate), CORE, 33},
    {CALL(region_free), CORE, 34},
    {CALL(copy), CORE, 35},
    {CALL(signal_destroy), CORE, 38},
    {CALL(signal_load), CORE, 39},
    {CALL(signal_load_acquire), CORE, 40},
    {CALL(signal_store), CORE, 41},
    {CALL(signal_store_release), CORE, 42},
    {CALL(signal_wait), CORE, 43},
    {CALL(signal_wait_acquire), CORE, 44},
    {CALL(signal_subtract_release), CORE, 67},
    {CALL(executable_destroy), CORE, 84},
    {CALL(executable_freeze), CORE, 86},
    {CALL(symbol_get_info), CORE, 93},
    {CALL(iterate_symbols), CORE, 94},
    {CALL(get_extension_table), CORE, 98},
    {CALL(signal_silent_store), CORE, 102},
    {CALL(signal_silent_store_release), CORE, 103},

    {CALL(time_queue), AMD, 2},
    {CALL(time_copies), AMD, 3},
    {CALL(get_dispatch_time), AMD, 4},
    {CALL(get_copy_time), AMD, 5},
    {CALL(signal_async_handler), AMD, 7},
    {CALL(queue_set_cu_mask), AMD, 10},
    {CALL(pool_get_info), AMD, 11},
    {CALL(iterate_pools), AMD, 12},
    {CALL(pool_allocate), AMD, 13},
    {CALL(pool_free), AMD, 14},
    {CALL(async_copy), AMD, 15},
    {CALL(async_copy_on_engine), AMD, 16},
    {CALL(pointer_info), AMD, 28},
    {CALL(signal_create), AMD, 33},
    {CALL(intercept_create), AMD, 37},
    {CALL(intercept_register), AMD, 38},
    {CALL(queue_set_priority), AMD, 39},
    {CALL(async_copy_rect), AMD, 40},
    {CALL(physical_create), AMD, 57},
    {CALL(physical_release), AMD, 58},
    {CALL(async_batch_copy), AMD, 78},
    {CALL(queues_create), AMD, 86},
};

_Static_assert(countof(places) == sizeof(struct hsa_calls) / sizeof(void *), "one for each call");

static bool is_known(const struct api_table *root)
{
    if (root->major < 1 || root->major > 3 || root->bytes < sizeof(*root) + 2 * sizeof(void *))
        return false;

    const struct api_table *core = root->slots[CORE], *amd = root->slots[AMD];

    if (!core || !amd || core->major != amd->major || core->bytes < CORE_TABLE_BYTES)
        return false;
    if (amd->major == 1)
        return amd->bytes == AMD_TABLE_5_0 || amd->bytes == AMD_TABLE_5_5 ||
               amd->bytes == AMD_TABLE_5_6;
    /* Version 2 only ever grows at the end. */
    return amd->major == 2 && amd->bytes > AMD_TABLE_5_6;
}

static void **slot_at(const struct api_table *root, const struct place *place)
{
    struct api_table *table = root->slots[place->part];
    unsigned slot = place->slot;

    if (place->part == AMD && table->bytes < AMD_TABLE_5_6 && slot >= FIRST_INSERTED) {
        if (slot < FIRST_INSERTED + INSERTED)
            return NULL;
        slot -= INSERTED;
    }
    return sizeof(*table) + slot * sizeof(void *) < table->bytes ? &table->slots[slot] : NULL;
}

uint32_t table_read(const struct api_table *root)
{
    if (!is_known(root))
        return 0;
    hsa = (struct hsa_calls){0};
    for (const struct place *place = places; place < places + countof(places); place++) {
        void **slot = slot_at(root, place);

        if (slot)
            memcpy((char *)&hsa + place->call, slot, sizeof(*slot));
    }
    return ((const struct api_table *)root->slots[AMD])->bytes;
}

void table_write(struct api_table *root, const struct hsa_calls *calls)
{
    for (const struct place *place = places; place < places + countof(places); place++) {
        void **slot = slot_at(root, place);

        if (slot)
            memcpy(slot, (const char *)calls + place->call, sizeof(*slot));
    }
}
