#include "sampling/perf.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "platform/kernel.h"
#include "thread/thread.h"

enum {
    ONE_PAGE = 1, /* the kernel rounds it up */
};

static long route_signal(long fd, int signal)
{
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)this_thread.tid};
    long result = kernel(SYS_fcntl, fd, F_SETOWN_EX, &owner);

    if (result == 0)
        result = kernel(SYS_fcntl, fd, F_SETSIG, signal);
    return result == 0 ? kernel(SYS_fcntl, fd, F_SETFL, O_ASYNC) : result;
}

/* The event lives on through a mapping, so the program's descriptors stay its own. */
long perf_start(struct rprof_configuration configuration, int signal)
{
    static const uint64_t events[] = {
        [RPROF_NANOSECONDS] = PERF_COUNT_SW_TASK_CLOCK,
        [RPROF_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
        [RPROF_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    };
    struct perf_event_attr event = {
        .size = PERF_ATTR_SIZE_VER0,
        .type = configuration.method == RPROF_HOST_TRAP ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
        .config = events[configuration.unit],
        .sample_period = configuration.interval,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    long fd = kernel(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (kernel_failed(fd))
        return fd;

    long result = route_signal(fd, signal);

    if (result == 0)
        result = kernel(SYS_mmap, NULL, ONE_PAGE, PROT_READ, MAP_SHARED, fd, 0);
    kernel(SYS_close, fd);
    return result;
}

void perf_stop(long handle)
{
    kernel(SYS_munmap, handle, ONE_PAGE);
}
