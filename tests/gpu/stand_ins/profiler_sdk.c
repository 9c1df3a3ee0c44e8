/*
 * rocprofiler-sdk with a tool that traces kernels, as under torch.profiler. Each kernel gets a
 * signal of the tool's, and its own goes on a barrier behind it. The runtimes at hand never offer
 * their table to rocprofiler-register, so this does it for them, as their first tool.
 */
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <stdio.h>

#include "api_table.h"

enum {
    SHUT_DOWN = 1,
    QUEUE_CREATE = 7,
    SIGNAL_CREATE = 37,
    INTERCEPT_CREATE = 37,
    INTERCEPT_REGISTER = 38,
    TIME_QUEUE = 2,
    MOST_KERNELS = 64,
};

const uint32_t HSA_AMD_TOOL_PRIORITY = 1;

typedef void writer(const void *packets, uint64_t count);

int rocprofiler_register_library_api_table(const char *name, const void *import, uint32_t version,
                                           void **tables, uint64_t count, void *id);

static __typeof__(hsa_queue_create) *create;
static __typeof__(hsa_signal_create) *create_signal;
static hsa_status_t (*add_handler)(hsa_queue_t *queue, void *handler, void *data);
static hsa_status_t (*time_queue)(hsa_queue_t *queue, int enable);
static hsa_signal_t signals[MOST_KERNELS];
static unsigned kernels;

static void trace(const hsa_kernel_dispatch_packet_t *packets, uint64_t count, uint64_t index,
                  void *data, writer *write)
{
    (void)index, (void)data;
    for (const hsa_kernel_dispatch_packet_t *packet = packets; count--; packet++) {
        hsa_kernel_dispatch_packet_t pair[] = {
            *packet, {HSA_PACKET_TYPE_BARRIER_AND, .completion_signal = packet->completion_signal}};
        bool traced = (packet->header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH &&
                      kernels < MOST_KERNELS && !create_signal(1, 0, NULL, &signals[kernels]);

        if (traced)
            pair[0].completion_signal = signals[kernels++];
        write(pair, 1 + traced);
    }
}

static hsa_status_t create_traced(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                  void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                  uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t **queue)
{
    hsa_status_t status =
        create(agent, size, type, callback, data, private_bytes, group_bytes, queue);

    if (!status)
        status = time_queue(*queue, true);
    return status ? status : add_handler(*queue, trace, NULL);
}

int rocprofiler_register_library_api_table(const char *name, const void *import, uint32_t version,
                                           void **tables, uint64_t count, void *id)
{
    struct api_table *root = tables[0];
    struct api_table *core = root->slots[CORE_TABLE], *amd = root->slots[AMD_TABLE];

    (void)name, (void)import, (void)version, (void)count, (void)id;
    create = amd->slots[INTERCEPT_CREATE];
    add_handler = amd->slots[INTERCEPT_REGISTER];
    time_queue = amd->slots[TIME_QUEUE];
    create_signal = core->slots[SIGNAL_CREATE];
    core->slots[QUEUE_CREATE] = create_traced;
    return 0;
}

bool OnLoad(struct api_table *root, uint64_t major, uint64_t failures, const char *const *failed)
{
    const struct api_table *core = root->slots[CORE_TABLE];

    (void)major, (void)failures, (void)failed;
    return !rocprofiler_register_library_api_table("hsa", core->slots[SHUT_DOWN], 0,
                                                   (void *[]){root}, 1, NULL);
}

void OnUnload(void)
{
    unsigned stamped = 0;

    for (unsigned i = 0; i < kernels; i++)
        stamped += ((amd_signal_t *)signals[i].handle)->end_ts != 0;
    printf(", \"tool_dispatches\": %u", stamped);
}
