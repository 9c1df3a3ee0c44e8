/* Seeing each packet on its way from the program's queue to the GPU's. */
#include <stdlib.h>
#include <string.h>

#include "gpu/hsa/sampler.h"
#include "gpu/hsa/throttle.h"
#include "gpu/hsa/work.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "publish/scratch.h"

/*
 * Every kind of packet has its header and its completion signal where this one has, and AMD's
 * extended dispatch its kernel too.
 */
typedef hsa_kernel_dispatch_packet_t packet;

struct queue {
    struct gpu_lane lane;
    struct throttle throttle;
    struct queue *next_spare;
    /* For the changed packets. The runtime hands over one queue's packets on one thread at a time.
     */
    packet *copies;
    uint64_t capacity;
};

typedef void error_callback(hsa_status_t status, hsa_queue_t *source, void *data);

static struct {
    struct map open; /* by the program's handle */
    struct queue *spare;
} queues;

/* Whether the program's queues must be made just as it asks, even if they cannot be watched. */
static bool hands_off;

static struct gap unwatched = {
    "gpu-queue-unwatched",
    "The kernels of a GPU queue are not counted: it is cooperative or has unusual settings, "
    "another HSA tool made it, or DEBUG_CLR_DIRECT_DOORBELL is on. Launch those kernels the "
    "ordinary way, or run without that tool or variable.",
};

static bool reserve(struct queue *queue, uint64_t count)
{
    if (count <= queue->capacity)
        return true;
    if (queue->copies)
        kernel_unmap(queue->copies, queue->capacity * sizeof(packet));
    queue->copies = kernel_map(2 * count * sizeof(packet));
    queue->capacity = queue->copies ? 2 * count : 0;
    return queue->copies;
}

static bool is_dispatch(const packet *seen)
{
    enum {
        EXTENDED_DISPATCH = 3
    }; /* a vendor packet's format, in the byte after the header */
    unsigned type = seen->header & 0xff;

    return type == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
           (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && (seen->setup & 0xff) == EXTENDED_DISPATCH);
}

/* `changed` is the copy that the GPU will get, or NULL if there is no room for one. */
static void see(struct queue *queue, const packet *original, packet *changed)
{
    struct gpu_lane *lane = &queue->lane;
    struct job job = {is_dispatch(original) ? kernel_record(lane->gpu, original->kernel_object)
                                            : NULL};

    if (job.kernel)
        rprof_add(&job.kernel->work.count, 1);
    if (!changed)
        return;
    *changed = *original;
    if (job.kernel)
        work_watch(lane, job, &changed->completion_signal);
    else
        work_pass(lane, &changed->completion_signal, queue->throttle.queue);
}

static void intercept(const void *packets, uint64_t count, uint64_t index, void *data,
                      packet_writer *write)
{
    struct queue *queue = data;

    if (runtime_enter_for_work()) {
        bool room = reserve(queue, count);

        throttle_wait(&queue->throttle, &queue->lane, index, count);
        for (uint64_t i = 0; i < count; i++)
            see(queue, (const packet *)packets + i, room ? &queue->copies[i] : NULL);
        gpu_leave();
        packets = room ? queue->copies : packets;
        gpu_sampler_poll(queue->lane.gpu);
    }
    write(packets, count);
}

static struct queue *take_queue(void)
{
    struct queue *queue = queues.spare;

    if (!queue)
        return scratch_take(sizeof(*queue));
    queues.spare = queue->next_spare;
    return queue;
}

static void give_back(struct queue *queue)
{
    queue->next_spare = queues.spare;
    queues.spare = queue;
}

static bool try_watch(struct gpu *gpu, hsa_queue_t *handle)
{
    struct map_entry *entry = map_insert(&queues.open, (uintptr_t)handle);
    struct queue *queue = entry ? take_queue() : NULL;

    if (queue && !hsa.intercept_register(handle, intercept, queue)) {
        lane_open(&queue->lane, gpu, ++gpu->queues);
        queue->throttle = (struct throttle){runtime.table_bytes <= AMD_TABLE_5_6 ? handle : NULL};
        entry->object = queue;
        hsa.time_queue(handle, true);
        return true;
    }
    if (queue)
        give_back(queue);
    map_remove(&queues.open, (uintptr_t)handle);
    return false;
}

static hsa_status_t after_create(hsa_status_t status, hsa_agent_t agent, hsa_queue_t **handle)
{
    if (status || !runtime_enter_for_work())
        return status;

    struct gpu *gpu = gpu_of_agent(agent);

    if (gpu && !map_find(&queues.open, (uintptr_t)*handle) && !try_watch(gpu, *handle))
        gap_add(&unwatched, 1);
    gpu_leave();
    if (gpu)
        gpu_sampler_poll(gpu);
    return status;
}

/* For the sake of later tools, which make the program's queues with this. */
static hsa_status_t intercept_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                     error_callback *callback, void *data, uint32_t private_bytes,
                                     uint32_t group_bytes, hsa_queue_t **handle)
{
    return after_create(
        hsa.intercept_create(agent, size, type, callback, data, private_bytes, group_bytes, handle),
        agent, handle);
}

static hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                           error_callback *callback, void *data, uint32_t private_bytes,
                           uint32_t group_bytes, hsa_queue_t **handle)
{
    /* The one cooperative queue is the runtime's own, and cannot be wrapped. */
    if (!hands_off && type != HSA_QUEUE_TYPE_COOPERATIVE && rprof_load(&runtime.loaded) &&
        !intercept_create(agent, size, type, callback, data, private_bytes, group_bytes, handle))
        return HSA_STATUS_SUCCESS;
    return after_create(
        hsa.queue_create(agent, size, type, callback, data, private_bytes, group_bytes, handle),
        agent, handle);
}

/* A twin's ring is in system memory, as under AMD's own profiler. It may lose nothing else. */
static bool is_ordinary(const struct queue_description *wanted)
{
    enum {
        RING_IN_DEVICE_MEMORY = 1
    };
    static const struct queue_description plain;

    return wanted->type != HSA_QUEUE_TYPE_COOPERATIVE &&
           !(wanted->flags & ~RING_IN_DEVICE_MEMORY) &&
           memcmp(wanted->reserved, plain.reserved, sizeof(plain.reserved)) == 0;
}

/* A queue like the one that was made, but whose packets can be seen; or NULL. */
static hsa_queue_t *make_twin(hsa_agent_t agent, const struct queue_description *wanted)
{
    hsa_queue_t *twin;

    if (hands_off || !is_ordinary(wanted) ||
        hsa.intercept_create(agent, wanted->queue->size, wanted->type, wanted->callback,
                             wanted->callback_data, wanted->private_bytes, UINT32_MAX, &twin))
        return NULL;
    if ((wanted->priority == HSA_AMD_QUEUE_PRIORITY_NORMAL ||
         !hsa.queue_set_priority(twin, wanted->priority)) &&
        (!wanted->cu_mask_bits ||
         !hsa.queue_set_cu_mask(twin, wanted->cu_mask_bits, wanted->cu_mask)))
        return twin;
    hsa.queue_destroy(twin);
    return NULL;
}

/*
 * hsa_amd_queue_create() cannot make a queue to intercept. It runs all the same, to judge the
 * descriptions, and its compute queues are then exchanged.
 */
static hsa_status_t create_described(hsa_agent_t agent, struct queue_description *all,
                                     uint32_t count)
{
    hsa_status_t status = hsa.queues_create(agent, all, count);
    uint32_t known = 0;

    if (!rprof_load(&runtime.loaded) || (status && count < 2))
        return status;
    for (; !status && known < count && all[known].version == 1; known++) {
        struct queue_description *wanted = &all[known];

        if (wanted->engine)
            continue;

        hsa_queue_t *twin = make_twin(agent, wanted);

        if (twin) {
            hsa.queue_destroy(wanted->queue);
            wanted->queue = twin;
        }
        after_create(status, agent, &wanted->queue);
    }
    if (known < count)
        gap_add(&unwatched, count - known);
    return status;
}

static hsa_status_t destroy(hsa_queue_t *handle)
{
    struct queue *queue = NULL;

    if (runtime_enter()) {
        queue = map_remove(&queues.open, (uintptr_t)handle).object;
        gpu_leave();
    }

    hsa_status_t status = hsa.queue_destroy(handle);

    if (queue && !status && runtime_enter()) {
        lane_close(&queue->lane);
        give_back(queue);
        gpu_leave();
    }
    return status;
}

/* The program may turn the stamps on, but not off. */
static hsa_status_t time_queue(hsa_queue_t *handle, int enable)
{
    return hsa.time_queue(handle, enable || rprof_load(&runtime.loaded));
}

/* HIP would then ring the GPU's own doorbell, for packets that a watched queue has not passed on.
 */
static bool hip_rings_directly(void)
{
    const char *value = NEXT(getenv)("DEBUG_CLR_DIRECT_DOORBELL");

    return value && *value && strcmp(value, "0") != 0 && strcmp(value, "false") != 0;
}

void queues_hook(struct hsa_calls *calls)
{
    bool earlier_tool = library_around(hsa.queue_create).object != runtime.library.object;

    hands_off = earlier_tool || hip_rings_directly();
    calls->queue_create = create;
    calls->intercept_create = intercept_create;
    calls->queues_create = create_described;
    calls->queue_destroy = destroy;
    calls->time_queue = time_queue;
}

void queues_unload(void)
{
    map_clear(&queues.open);
}

void queues_forget(void)
{
    memset(&queues, 0, sizeof(queues));
}
