/* Dispatching kernels, in each of the ways that programs use completion signals. */
#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../driver/driver.h"
#include "../driver/script.h"
#include "workload.h"

enum {
    QUEUE_PACKETS = 128,
    MAX_THREADS = 8,
};

struct launch {
    hsa_queue_t *queue;
    uint64_t kernel;
    int64_t count;
    struct script script;
    int64_t stamped_ns; /* by the stamps on the program's own signals */
};

static hsa_queue_t *queues[MAX_GPUS];

static hsa_queue_t *new_queue(void)
{
    hsa_queue_t *queue;

    CHECK(hsa_queue_create(gpu->handle, QUEUE_PACKETS, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX,
                           UINT32_MAX, &queue));
    return queue;
}

void forget_queues(void)
{
    memset(queues, 0, sizeof(queues));
}

static void submit(hsa_queue_t *queue, hsa_kernel_dispatch_packet_t packet, uint16_t type)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    hsa_kernel_dispatch_packet_t *slot = queue->base_address;

    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
        sched_yield();
    slot += index % queue->size;
    packet.header = HSA_PACKET_TYPE_INVALID;
    *slot = packet;
    __atomic_store_n(&slot->header, type | 1 << HSA_PACKET_HEADER_BARRIER, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void submit_kernel(struct launch *launch, hsa_signal_t completion)
{
    hsa_kernel_dispatch_packet_t packet = {
        .setup = 1,
        .workgroup_size_x = 64,
        .grid_size_x = 64,
        .kernel_object = launch->kernel,
        .kernarg_address = &launch->script,
        .completion_signal = completion,
    };

    submit(launch->queue, packet, HSA_PACKET_TYPE_KERNEL_DISPATCH);
}

static void submit_barrier(struct launch *launch, hsa_signal_t completion)
{
    submit(launch->queue, (hsa_kernel_dispatch_packet_t){.completion_signal = completion},
           HSA_PACKET_TYPE_BARRIER_AND);
}

/* As HIP does: no signal on the kernels, and a barrier with one behind them. */
static void unsignalled(struct launch *launch, hsa_signal_t signal)
{
    for (int64_t i = 0; i < launch->count; i++)
        submit_kernel(launch, (hsa_signal_t){0});
    hsa_signal_silent_store_relaxed(signal, 1);
    submit_barrier(launch, signal);
    wait_for(signal);
}

/* As the newest HIP can: AMD's vendor packet of format 3, with one dimension. */
static void extended(struct launch *launch, hsa_signal_t signal)
{
    hsa_kernel_dispatch_packet_t packet = {
        .setup = 3 | 1 << 8, .kernel_object = launch->kernel, .kernarg_address = &launch->script};

    for (; launch->count; launch->count--)
        submit(launch->queue, packet, HSA_PACKET_TYPE_VENDOR_SPECIFIC);
    unsignalled(launch, signal);
}

/* The queue is filled to its last slot behind a barrier that only this thread can open. */
static void gated(struct launch *launch, hsa_signal_t signal)
{
    hsa_signal_t gate = new_signal(1);
    union {
        hsa_barrier_and_packet_t barrier;
        hsa_kernel_dispatch_packet_t any;
    } packet = {.barrier.dep_signal = {gate}};

    submit(launch->queue, packet.any, HSA_PACKET_TYPE_BARRIER_AND);
    for (uint32_t i = 1; i < launch->queue->size; i++, launch->count--)
        submit_kernel(launch, (hsa_signal_t){0});
    hsa_signal_store_screlease(gate, 0);
    unsignalled(launch, signal);
}

/* One signal, waited for and timed after each kernel. */
static void one_by_one(struct launch *launch, hsa_signal_t signal)
{
    hsa_amd_profiling_dispatch_time_t time;
    uint64_t ticks_per_second;

    CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second));
    CHECK(hsa_amd_profiling_set_profiler_enabled(launch->queue, true));
    for (int64_t i = 0; i < launch->count; i++) {
        hsa_signal_store_relaxed(signal, 1);
        submit_kernel(launch, signal);
        wait_for(signal);
        CHECK(hsa_amd_profiling_get_dispatch_time(gpu->handle, signal, &time));
        launch->stamped_ns += (int64_t)((time.end - time.start) * 1000000000 / ticks_per_second);
    }
    CHECK(hsa_amd_profiling_set_profiler_enabled(launch->queue, false));
}

/* The same, but the program watches the signal's memory, where no tool sees it look. */
static void polled(struct launch *launch, hsa_signal_t signal)
{
    for (int64_t i = 0; i < launch->count; i++) {
        hsa_signal_store_relaxed(signal, 1);
        submit_kernel(launch, signal);
        while (((amd_signal_t *)signal.handle)->value)
            usleep(50);
    }
}

/* One signal counts all of the kernels down, and a barrier after them. */
static void counted(struct launch *launch, hsa_signal_t signal)
{
    hsa_signal_store_relaxed(signal, launch->count + 1);
    for (int64_t i = 0; i < launch->count; i++)
        submit_kernel(launch, signal);
    submit_barrier(launch, signal);
    wait_for(signal);
    check(hsa_signal_load_scacquire(signal) == 0, "the signal ends at zero");
}

static bool wait_in_handler(hsa_signal_value_t value, void *data)
{
    struct launch *launch = data;
    hsa_signal_t signal = new_signal(0);

    (void)value;
    one_by_one(launch, signal);
    __atomic_store_n(&launch->count, 0, __ATOMIC_RELEASE);
    return false;
}

/* On the runtime's one handler thread, which a tool therefore cannot use to pass signals on. */
static void in_handler(struct launch *launch, hsa_signal_t signal)
{
    CHECK(
        hsa_amd_signal_async_handler(signal, HSA_SIGNAL_CONDITION_EQ, 0, wait_in_handler, launch));
    while (__atomic_load_n(&launch->count, __ATOMIC_ACQUIRE))
        usleep(1000);
}

static void abandoned(struct launch *launch, hsa_signal_t signal)
{
    static struct launch lasting; /* the kernels go on reading their script */

    (void)signal;
    lasting = *launch;
    for (int64_t i = 0; i < launch->count; i++)
        submit_kernel(&lasting, (hsa_signal_t){0});
}

/* KERNEL COUNT MICROSECONDS [SAMPLES OFFSET] */
static struct launch read_launch(void)
{
    struct launch launch = {.kernel = kernel_object(next_word()), .script = {SCRIPT_MAGIC}};

    launch.count = next_number();
    launch.script.microseconds = next_number();
    launch.script.samples = next_number();
    launch.script.sample_offset = next_number();
    return launch;
}

/* dispatch WAY KERNEL... */
static void dispatch(void)
{
    static const struct way {
        const char *name;
        void (*run)(struct launch *launch, hsa_signal_t signal);
    } ways[] = {
        {"unsignalled", unsignalled},
        {"one_by_one", one_by_one},
        {"polled", polled},
        {"counted", counted},
        {"in_handler", in_handler},
        {"abandoned", abandoned},
        {"gated", gated},
        {"extended", extended},
    };
    const struct way *way = ways;
    hsa_signal_t signal = new_signal(0);

    for (const char *name = next_word(); !is(name, way->name);)
        way++;
    if (!queues[gpu - gpus])
        queues[gpu - gpus] = new_queue();

    struct launch launch = read_launch();

    launch.queue = queues[gpu - gpus];
    way->run(&launch, signal);
    CHECK(hsa_signal_destroy(signal));
    answer("dispatches", (int64_t)launch.script.dispatches);
    answer("ran_ns", (int64_t)launch.script.ran_ns);
    answer("stamped_ns", launch.stamped_ns);
    answer("samples", (int64_t)launch.script.samples_taken);
}

static void *run_own_queue(void *data)
{
    struct launch *launch = data;
    hsa_signal_t signal = new_signal(0);

    unsignalled(launch, signal);
    counted(launch, signal);
    return NULL;
}

/* threads N KERNEL...: each has a queue, and dispatches the count twice. */
static void threads(void)
{
    int64_t count = next_number(), dispatches = 0;
    struct launch launches[MAX_THREADS], model = read_launch();
    pthread_t running[MAX_THREADS];

    for (int64_t i = 0; i < count; i++) {
        launches[i] = model;
        launches[i].queue = new_queue();
    }
    for (int64_t i = 0; i < count; i++)
        CHECK(pthread_create(&running[i], NULL, run_own_queue, &launches[i]));
    for (int64_t i = 0; i < count; i++) {
        CHECK(pthread_join(running[i], NULL));
        CHECK(hsa_queue_destroy(launches[i].queue));
        dispatches += (int64_t)launches[i].script.dispatches;
    }
    answer("dispatches", dispatches);
}

const struct command dispatch_commands[] = {{"dispatch", dispatch}, {"threads", threads}, {0}};
