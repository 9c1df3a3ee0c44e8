/*
 * Gives ROCm 6.3 the hsa_amd_queue_create of later releases, and makes the program's queues with
 * it, as the newest HIP does. Descriptions are laid out by hand, from hsa_ext_amd.h.
 */
#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>

#include "api_table.h"

enum {
    QUEUE_CREATE = 7,
    SET_CU_MASK = 10,
    SET_PRIORITY = 39,
    QUEUES_CREATE = 86,
    QUEUE_WORD = 4,
};

const uint32_t HSA_AMD_TOOL_PRIORITY = 1;

typedef uint64_t description[12];
typedef hsa_status_t create_function(hsa_agent_t agent, description *all, uint32_t count);

static __typeof__(hsa_queue_create) *create_plain;
static struct api_table amd;

static hsa_status_t create_described(hsa_agent_t agent, description *all, uint32_t count)
{
    hsa_status_t status = HSA_STATUS_SUCCESS;

    for (description *one = all; !status && one < all + count; one++)
        status = create_plain(agent, (uint32_t)(*one)[1] / 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL,
                              UINT32_MAX, UINT32_MAX, (hsa_queue_t **)&(*one)[QUEUE_WORD]);
    return status;
}

static hsa_status_t set_priority(hsa_queue_t *queue, hsa_amd_queue_priority_t priority)
{
    printf(", \"priority\": %d, \"packets\": %u", priority, queue->size);
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t set_cu_mask(const hsa_queue_t *queue, uint32_t bits, const uint32_t *mask)
{
    (void)queue;
    printf(", \"cu_mask\": [%u, %u]", bits, *mask);
    return HSA_STATUS_SUCCESS;
}

/* The program gets the second queue of two. QUEUE_WORD_SET="N BITS" adds to its description. */
hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **queue)
{
    static const uint32_t mask = 5;
    description two[] = {{1, 4096 | (uint64_t)HSA_AMD_QUEUE_PRIORITY_NORMAL << 32},
                         {1, size * 64ULL | (uint64_t)HSA_AMD_QUEUE_PRIORITY_HIGH << 32,
                          (uintptr_t)callback, (uintptr_t)data, 0, (uintptr_t)&mask,
                          type | (uint64_t)private_segment_size << 32, 32}};
    char *setting = getenv("QUEUE_WORD_SET");

    if (setting) {
        uint64_t *word = &two[1][strtoul(setting, &setting, 0)];

        *word |= strtoul(setting, NULL, 0);
    }

    hsa_status_t status = ((create_function *)amd.slots[QUEUES_CREATE])(agent, two, 2);

    (void)group_segment_size;
    *queue = (hsa_queue_t *)two[1][QUEUE_WORD];
    return status;
}

bool OnLoad(struct api_table *root, uint64_t major, uint64_t failures, const char *const *failed)
{
    const struct api_table *core = root->slots[CORE_TABLE], *own = root->slots[AMD_TABLE];

    (void)major, (void)failures, (void)failed;
    create_plain = core->slots[QUEUE_CREATE];
    amd = (struct api_table){own->major, 16 + 8 * (QUEUES_CREATE + 1), 0x10};
    for (unsigned slot = 0; 16 + 8 * slot < own->bytes; slot++)
        amd.slots[slot] = own->slots[slot];
    amd.slots[SET_CU_MASK] = set_cu_mask;
    amd.slots[SET_PRIORITY] = set_priority;
    amd.slots[QUEUES_CREATE] = create_described;
    root->slots[AMD_TABLE] = &amd;
    return true;
}
