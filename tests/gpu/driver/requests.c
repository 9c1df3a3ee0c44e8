/* The ioctls. Those that are not named here succeed and do nothing. */
#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"
#include "script.h"

enum {
    PC_SAMPLING_NUMBER = 0x85, /* only in AMD's own driver */
    EVENT_SLOTS = 4096,
    ANY_OFFSET = 4096,
};

uint64_t system_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int get_version(struct kfd_ioctl_get_version_args *request)
{
    *request = (struct kfd_ioctl_get_version_args){1, 16};
    return 0;
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *request)
{
    struct kfd_process_device_apertures *apertures =
        (void *)request->kfd_process_device_apertures_ptr;

    request->num_of_nodes--; /* the first node is the CPU */
    for (uint32_t i = 0; i < request->num_of_nodes; i++)
        apertures[i] = (struct kfd_process_device_apertures){
            .lds_base = 1ULL << 48,
            .lds_limit = (1ULL << 48) + UINT32_MAX,
            .scratch_base = 2ULL << 48,
            .scratch_limit = (2ULL << 48) + UINT32_MAX,
            .gpuvm_base = 0x4000,
            .gpuvm_limit = (1ULL << 47) - 1,
            .gpu_id = FIRST_GPU_ID + i,
        };
    return 0;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *request)
{
    request->gpu_clock_counter = system_ns() / NS_PER_GPU_TICK;
    request->system_clock_counter = request->gpu_clock_counter * NS_PER_GPU_TICK;
    request->cpu_clock_counter = request->system_clock_counter;
    request->system_clock_freq = 1000000000;
    return 0;
}

static int allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *request)
{
    static uint64_t handles;

    request->handle = __atomic_add_fetch(&handles, 1, __ATOMIC_RELAXED);
    request->mmap_offset = ANY_OFFSET;
    if (request->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM && request->va_addr)
        mprotect((void *)request->va_addr, request->size, PROT_READ | PROT_WRITE);
    return 0;
}

static int map_to_gpus(struct kfd_ioctl_map_memory_to_gpu_args *request)
{
    request->n_success = request->n_devices;
    return 0;
}

static int create_event(struct kfd_ioctl_create_event_args *request)
{
    static uint32_t events;

    request->event_id = __atomic_add_fetch(&events, 1, __ATOMIC_RELAXED) % EVENT_SLOTS;
    request->event_slot_index = request->event_trigger_data = request->event_id;
    request->event_page_offset = ANY_OFFSET;
    return 0;
}

/* There are no interrupts. The runtime looks at its signals again after each timeout. */
static int wait_for_events(struct kfd_ioctl_wait_events_args *request)
{
    usleep(300);
    request->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
}

static int set_trap_handler(const struct kfd_ioctl_set_trap_handler_args *request)
{
    trap_set_memory(request->gpu_id, request->tma_addr);
    return 0;
}

/* libc's own functions, so that the agent sees no more of this than it would of DMA. */
static int direct_io(struct direct_io *request)
{
    if (getenv("PRETEND_NO_PEER_TO_PEER"))
        return ENODEV;
    request->bytes =
        request->writes
            ? REAL(pwrite)(request->fd, request->buffer, request->bytes, request->offset)
            : REAL(pread)(request->fd, request->buffer, request->bytes, request->offset);
    return request->bytes < 0 ? errno : 0;
}

static int answer(unsigned long code, void *request)
{
    if (code == KFD_DIRECT_IO || code == NVIDIA_FS_READ || code == NVIDIA_FS_WRITE)
        return direct_io(request);
    if (_IOC_TYPE(code) != AMDKFD_IOCTL_BASE)
        return 0;
    switch (_IOC_NR(code)) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
        return get_version(request);
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
        return get_apertures(request);
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
        return get_clocks(request);
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
        return allocate(request);
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
        return map_to_gpus(request);
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
        return create_event(request);
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
        return wait_for_events(request);
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
        return queue_create(request);
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
        return queue_destroy(((struct kfd_ioctl_destroy_queue_args *)request)->queue_id);
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
        return set_trap_handler(request);
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
        ((struct kfd_ioctl_set_xnack_mode_args *)request)->xnack_enabled = 0;
        return 0;
    case _IOC_NR(AMDKFD_IOC_SVM):
        return EINVAL;
    case PC_SAMPLING_NUMBER:
        return trap_request(request);
    default:
        return 0;
    }
}

int ioctl(int fd, unsigned long code, ...)
{
    va_list rest;

    va_start(rest, code);

    void *request = va_arg(rest, void *);

    va_end(rest);
    if (!is_driver(fd))
        return REAL(ioctl)(fd, code, request);

    int error = answer((uint32_t)code, request);

    if (error)
        errno = error;
    return error ? -1 : 0;
}
