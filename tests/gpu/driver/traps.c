/* PC sampling: the driver's sessions, and the buffers that ROCm 6.3's trap handler fills. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver.h"

enum operation {
    QUERY,
    CREATE,
    DESTROY,
    START,
    STOP,
};

struct configuration {
    uint64_t interval, min_interval, max_interval;
    uint64_t power_of_two;
    uint32_t method; /* 1 host trap, 2 stochastic */
    uint32_t unit;   /* microseconds, cycles */
};

struct request {
    struct configuration *configurations;
    uint32_t count, operation, gpu_id, session, flags, reserved;
};

struct sample {
    uint64_t pc, execution_mask;
    uint32_t workgroup[3], wave, hardware_id, reserved[3];
    uint64_t timestamp, correlation;
};

struct buffers {
    uint64_t next; /* the top bit says which half */
    uint32_t capacity, reserved;
    struct {
        uint32_t written, watermark;
        uint64_t signal;
    } halves[2];
    uint64_t unused[2];
    struct sample samples[];
};

static struct gpu {
    struct buffers **trap_memory;
    bool sampling;
    int session_fd;
} gpus[MAX_GPUS];

/* As an MI300 has them. */
static const struct configuration offered[] = {
    {0, 1, UINT64_MAX, false, 1, 0},
    {0, 256, 1ULL << 31, true, 2, 1},
};

static struct gpu *gpu_of(uint32_t id)
{
    return &gpus[(id - FIRST_GPU_ID) % MAX_GPUS];
}

void trap_set_memory(uint32_t gpu_id, uint64_t address)
{
    processor_lock();
    gpu_of(gpu_id)->trap_memory = (struct buffers **)address;
    processor_unlock();
}

static int query(struct request *request)
{
    uint32_t capacity = request->count;

    if (getenv("PRETEND_NO_SAMPLING"))
        return EOPNOTSUPP;
    request->count = sizeof(offered) / sizeof(*offered);
    for (uint32_t i = 0; i < request->count && i < capacity; i++)
        request->configurations[i] = offered[i];
    return 0;
}

static bool is_locked(int fd, off_t start, off_t length)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Processes share a GPU only at equal intervals. A session is a lock on the byte of that number. */
static int create(struct gpu *gpu, struct request *request)
{
    off_t interval = (off_t)request->configurations->interval;
    struct flock lock = {.l_type = F_RDLCK, .l_start = interval, .l_len = 1};
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/nodes/%d/gpu_id", topology_folder(), (int)(gpu - gpus) + 1);
    gpu->session_fd = REAL(open)(path, O_RDONLY | O_CLOEXEC);
    if (is_locked(gpu->session_fd, 0, interval) || is_locked(gpu->session_fd, interval + 1, 0)) {
        REAL(close)(gpu->session_fd);
        return EEXIST;
    }
    request->session = 1;
    return fcntl(gpu->session_fd, F_OFD_SETLK, &lock) ? errno : 0;
}

int trap_request(void *argument)
{
    struct request *request = argument;
    struct gpu *gpu = gpu_of(request->gpu_id);

    switch (request->operation) {
    case QUERY:
        return query(request);
    case CREATE:
        return create(gpu, request);
    case DESTROY:
        return REAL(close)(gpu->session_fd);
    default:
        processor_lock();
        gpu->sampling = request->operation == START;
        processor_unlock();
        return 0;
    }
}

bool trap_sample(uint32_t gpu_id, uint64_t pc, uint32_t workgroup)
{
    const struct gpu *gpu = gpu_of(gpu_id);
    struct buffers *buffers = gpu->sampling && gpu->trap_memory ? *gpu->trap_memory : NULL;

    if (!buffers)
        return false;

    uint64_t half = buffers->next >> 63, index = buffers->next++ & INT64_MAX;

    /* The runtime counts what did not fit as lost. */
    if (index >= buffers->capacity)
        return true;
    buffers->samples[half * buffers->capacity + index] = (struct sample){
        .pc = pc,
        .execution_mask = UINT64_MAX,
        .workgroup = {workgroup},
        .timestamp = system_ns() / NS_PER_GPU_TICK,
    };
    if (++buffers->halves[half].written == buffers->halves[half].watermark)
        signal_decrement(buffers->halves[half].signal);
    return true;
}
