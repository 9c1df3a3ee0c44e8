#include "sampling/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "platform/kernel.h"
#include "platform/signals.h"
#include "publish/extents.h"
#include "sampling/budget.h"
#include "sampling/random.h"
#include "thread/descriptor_loan.h"
#include "thread/thread.h"

/* The kernel charges an event's page to the user, as it does io_uring's buffers. */
static struct budget locked_memory = {RLIMIT_MEMLOCK};

void perf_process_starts(void)
{
    locked_memory.taken = 0;
    descriptor_loans = 0;
}

/*
 * Work that repeats in step with the samples is always met at the same point. Programs repeat at
 * round periods, so these miss the interval by an eighth of 1/phi or 1/phi^2: the golden ratio is
 * the number that fractions approximate worst.
 */
static uint64_t out_of_step(uint64_t interval_ns)
{
    static const uint32_t millionths[] = {922746, 952254, 1047746, 1077254};

    return interval_ns * millionths[random_below(countof(millionths))] / 1000000;
}

static long route_signal(long fd, int signal)
{
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)this_thread.tid};
    long result = kernel(SYS_fcntl, fd, F_SETOWN_EX, &owner);

    if (result == 0)
        result = kernel(SYS_fcntl, fd, F_SETSIG, signal);
    return result == 0 ? kernel(SYS_fcntl, fd, F_SETFL, O_ASYNC) : result;
}

/* The event lives on through a mapping, so the program's descriptors stay its own. */
static long open_event(struct perf_event_attr *attributes, int signal, uint32_t bytes)
{
    attributes->size = PERF_ATTR_SIZE_VER0;
    attributes->exclude_kernel = true;
    attributes->exclude_hv = true;

    long fd = kernel(SYS_perf_event_open, attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (kernel_failed(fd))
        return fd;

    long result = route_signal(fd, signal);

    if (result == 0)
        result = kernel(SYS_mmap, NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
    kernel(SYS_close, fd);
    return result;
}

/* A seccomp filter cannot be read, and systemd's kill a process for perf_event_open. */
static bool is_filtered(void)
{
    return kernel(SYS_prctl, PR_GET_SECCOMP) != 0;
}

static long start(struct perf_event *event, struct perf_event_attr attributes, int signal,
                  bool asked)
{
    uint32_t bytes = (attributes.sample_type ? 2 : 1) * page_bytes();
    long result = -ENOMEM;

    if (!asked && is_filtered())
        return -EPERM;

    uint64_t mask = signals_block_all();

    if (budget_take(&locked_memory, bytes) || asked) {
        bool lent = descriptor_loan_begin() || (asked && descriptor_loan_insist());

        result = lent ? open_event(&attributes, signal, bytes) : -EBUSY;
        descriptor_loan_end();
    }
    if (kernel_failed(result))
        budget_return(&locked_memory, bytes);
    else
        *event = (struct perf_event){result, signal, bytes, attributes.sample_period,
                                     kernel_clock(CLOCK_THREAD_CPUTIME_ID)};
    signals_set_mask(mask);
    return kernel_failed(result) ? result : 0;
}

long perf_start(struct perf_event *event, struct rprof_configuration configuration, int signal,
                enum perf_need need)
{
    static const uint64_t events[] = {
        [RPROF_NANOSECONDS] = PERF_COUNT_SW_TASK_CLOCK,
        [RPROF_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
        [RPROF_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    };
    bool timed = configuration.unit == RPROF_NANOSECONDS;
    struct perf_event_attr attributes = {
        .type = configuration.method == RPROF_HOST_TRAP ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
        .config = events[configuration.unit],
        .sample_period = timed ? out_of_step(configuration.interval) : configuration.interval,
    };

    return start(event, attributes, signal, need == PERF_ASKED_FOR);
}

long perf_start_faults(struct perf_event *event, uint32_t period, int signal)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_ADDR,
    };

    return start(event, attributes, signal, false);
}

/* The kernel overwrites a ring that is mapped read-only, and a sample ends in its address. */
uintptr_t perf_new_address(const struct perf_event *event, uint64_t *head)
{
    const struct perf_event_mmap_page *control = (const void *)event->mapping;
    const char *ring = (const char *)control + page_bytes();
    uint64_t before = *head;

    *head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    if (*head == before)
        return 0;
    return *(const uint64_t *)(ring + (*head - sizeof(uint64_t)) % page_bytes());
}

void perf_stop(struct perf_event *event)
{
    if (!event->mapping)
        return;
    kernel(SYS_munmap, event->mapping, event->bytes);
    budget_return(&locked_memory, event->bytes);
    event->mapping = 0;
}
