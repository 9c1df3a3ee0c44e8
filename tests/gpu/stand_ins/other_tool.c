/* Someone else's HSA tool, which counts queues and, with OTHER_TOOL_INTERCEPTS, their kernels. */
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>

#include "api_table.h"

enum {
    QUEUE_CREATE = 7,
};

#ifdef PRELOADED
const uint32_t HSA_AMD_TOOL_PRIORITY = 1;
#endif

typedef void writer(const void *packets, uint64_t count);
typedef void handler(const void *packets, uint64_t count, uint64_t index, void *data,
                     writer *write);

static __typeof__(hsa_queue_create) *create;
static hsa_status_t (*add_handler)(hsa_queue_t *queue, handler *handle, void *data);
static unsigned queues, dispatches;

static void count_kernels(const void *packets, uint64_t count, uint64_t index, void *data,
                          writer *write)
{
    const hsa_kernel_dispatch_packet_t *packet = packets;

    (void)index, (void)data;
    for (uint64_t i = 0; i < count; i++)
        dispatches += (packet[i].header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
    write(packets, count);
}

static hsa_status_t count_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **queue)
{
    hsa_status_t status =
        create(agent, size, type, callback, data, private_bytes, group_bytes, queue);

    queues++;
    return status || !add_handler ? status : add_handler(*queue, count_kernels, NULL);
}

bool OnLoad(struct api_table *root, uint64_t major, uint64_t failures, const char *const *failed)
{
    struct api_table *core = root->slots[CORE_TABLE], *amd = root->slots[AMD_TABLE];
    unsigned intercept_create = major == 1 ? 35 : 37;

    (void)failed;
    create = core->slots[QUEUE_CREATE];
    if (getenv("OTHER_TOOL_INTERCEPTS")) {
        create = amd->slots[intercept_create];
        add_handler = amd->slots[intercept_create + 1];
    }
    core->slots[QUEUE_CREATE] = count_queue;
    return failures == 0;
}

void OnUnload(void)
{
    printf(", \"tool_queues\": %u, \"tool_dispatches\": %u", queues, dispatches);
}
