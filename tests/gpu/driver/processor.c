/* One thread for all queues. They run side by side, and each does one packet at a time. */
#include <errno.h>
#include <hsa/amd_hsa_signal.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

#include "builtins.h"
#include "driver.h"
#include "script.h"

enum {
    MAX_QUEUES = 64,
    VENDOR_COMMANDS = 1, /* the formats of a vendor packet */
    VENDOR_BARRIER_VALUE = 2,
    VENDOR_DISPATCH = 3,
};

union packet {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    struct {
        uint16_t header;
        uint8_t format;
        hsa_signal_t signal;
        int64_t value, mask;
        uint32_t condition;
    } vendor;
    uint32_t words[16];
};

static struct queue {
    amd_queue_t *shared; /* NULL if the queue is free */
    union packet *ring;
    uint32_t packets;
    uint32_t gpu_id;
    uint64_t started_ns; /* of the packet at its head; 0 if that has not begun */
} queues[MAX_QUEUES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned waiting_for_lock;

/* What a kernel with arguments of its own, such as one of HIP's, is taken to do. */
static struct script unscripted = {.microseconds = 20, .samples = 2};

void processor_lock(void)
{
    __atomic_add_fetch(&waiting_for_lock, 1, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lock);
    __atomic_sub_fetch(&waiting_for_lock, 1, __ATOMIC_RELAXED);
}

void processor_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static int64_t signal_value(hsa_signal_t signal)
{
    return __atomic_load_n(&((amd_signal_t *)signal.handle)->value, __ATOMIC_ACQUIRE);
}

void signal_decrement(uint64_t signal)
{
    __atomic_fetch_sub(&((amd_signal_t *)signal)->value, 1, __ATOMIC_RELEASE);
}

static bool barrier_is_open(const hsa_barrier_and_packet_t *barrier)
{
    for (unsigned i = 0; i < 5; i++) {
        if (barrier->dep_signal[i].handle && signal_value(barrier->dep_signal[i]))
            return false;
    }
    return true;
}

static bool run_vendor_packet(const union packet *packet)
{
    if (packet->vendor.format == VENDOR_COMMANDS)
        run_commands(packet->words);
    if (packet->vendor.format != VENDOR_BARRIER_VALUE || !packet->vendor.signal.handle)
        return true;

    int64_t value = signal_value(packet->vendor.signal) & packet->vendor.mask;
    const bool met[] = {value == packet->vendor.value, value != packet->vendor.value,
                        value < packet->vendor.value, value >= packet->vendor.value};

    return met[packet->vendor.condition % 4];
}

static bool run_kernel(const struct queue *queue, const hsa_kernel_dispatch_packet_t *packet,
                       uint64_t *end_ns)
{
    struct script *script = packet->kernarg_address;

    if (run_builtin_kernel(packet)) {
        *end_ns = system_ns();
        return true;
    }
    if (!script || script->magic != SCRIPT_MAGIC)
        script = &unscripted;
    if (*end_ns < queue->started_ns + script->microseconds * 1000)
        return false;
    *end_ns = queue->started_ns + script->microseconds * 1000;

    uint64_t pc = kernel_entry(packet->kernel_object) + script->sample_offset;

    for (uint32_t i = 0; i < script->samples; i++)
        script->samples_taken += trap_sample(queue->gpu_id, pc, i);
    script->dispatches++;
    script->ran_ns += *end_ns - queue->started_ns;
    return true;
}

/* False while the packet is not done. */
static bool run_packet(const struct queue *queue, const union packet *packet, uint64_t *end_ns)
{
    switch (packet->header & 0xff) {
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        return run_kernel(queue, &packet->dispatch, end_ns);
    case HSA_PACKET_TYPE_BARRIER_AND:
        return barrier_is_open(&packet->barrier);
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        return packet->vendor.format == VENDOR_DISPATCH
                   ? run_kernel(queue, &packet->dispatch, end_ns)
                   : run_vendor_packet(packet);
    default:
        return true;
    }
}

static bool advance(struct queue *queue)
{
    amd_queue_t *shared = queue->shared;
    uint64_t index = shared->read_dispatch_id, end_ns = system_ns();
    union packet *packet = &queue->ring[index % queue->packets];

    if (index >= shared->write_dispatch_id ||
        (__atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff) == HSA_PACKET_TYPE_INVALID)
        return false;
    if (!queue->started_ns)
        queue->started_ns = end_ns;
    if (!run_packet(queue, packet, &end_ns))
        return false;

    amd_signal_t *signal = (amd_signal_t *)packet->dispatch.completion_signal.handle;

    if (signal && shared->queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
        signal->start_ts = queue->started_ns / NS_PER_GPU_TICK;
        signal->end_ts = end_ns / NS_PER_GPU_TICK;
    }
    queue->started_ns = 0;
    packet->header = HSA_PACKET_TYPE_INVALID;
    __atomic_store_n(&shared->read_dispatch_id, index + 1, __ATOMIC_RELEASE);
    if (signal)
        signal_decrement((uintptr_t)signal);
    return true;
}

/* Doorbells are ordinary memory, so the queues are polled. */
static void *process(void *unused)
{
    for (;;) {
        bool advanced = false;

        pthread_mutex_lock(&lock);
        for (struct queue *queue = queues; queue < queues + MAX_QUEUES; queue++)
            advanced |= queue->shared && advance(queue);
        pthread_mutex_unlock(&lock);
        if (!advanced || __atomic_load_n(&waiting_for_lock, __ATOMIC_RELAXED))
            usleep(100);
    }
    return unused;
}

static void start_processor(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, process, NULL);
}

int queue_create(struct kfd_ioctl_create_queue_args *request)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    uint32_t id = 0;

    if (request->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
        return EINVAL;
    pthread_once(&started, start_processor);
    processor_lock();
    while (id < MAX_QUEUES && queues[id].shared)
        id++;
    if (id < MAX_QUEUES)
        queues[id] = (struct queue){
            .shared =
                (void *)(request->read_pointer_address - offsetof(amd_queue_t, read_dispatch_id)),
            .ring = (void *)request->ring_base_address,
            .packets = request->ring_size / sizeof(union packet),
            .gpu_id = request->gpu_id,
        };
    processor_unlock();
    request->queue_id = id;
    request->doorbell_offset = 3ULL << 62 | id * sizeof(uint64_t);
    return id < MAX_QUEUES ? 0 : ENOMEM;
}

int queue_destroy(uint32_t id)
{
    processor_lock();
    queues[id % MAX_QUEUES].shared = NULL;
    processor_unlock();
    return 0;
}
