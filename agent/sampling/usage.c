#include "sampling/usage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/text.h"
#include "publish/writer.h"

enum {
    /* Reading /proc costs some tens of microseconds: a thousandth of this. */
    WORTH_DETAIL_NS = 20 * 1000 * 1000,
};

static uint64_t worth_detail_from_ns;
static uint64_t parent_bytes_read;
static uint64_t earlier_own_read_bytes; /* by the images before this one */
static uint64_t left_out_write_bytes;
/* ru_maxrss begins at the peak of whatever came before the exec, even a vfork child's parent. */
static long inherited_peak_kib;

/* The number after `label`, plus one; or 0. */
static uint64_t labelled(const char *text, const char *label)
{
    const char *at = strstr(text, label);

    if (!at)
        return 0;
    for (at += strlen(label); *at == ' ' || *at == '\t';)
        at++;
    return text_parse_number(&at, 10) + 1;
}

/* The folder has two links, and one for each thread. */
static bool is_only_thread(void)
{
    struct stat threads = {0};

    kernel(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0);
    return threads.st_nlink == 3;
}

/*
 * Another thread may be about to open a file and expect the lowest free descriptor, or to dup2 over
 * the one that this would take. A reader then supplies the resident size.
 */
static void read_resident(struct rprof_usage *usage)
{
    char text[128];

    if (!is_only_thread() || kernel_read_file("/proc/self/statm", text, sizeof(text)) <= 0)
        return;

    uint64_t pages = labelled(text, " ");

    usage->resident_bytes = pages ? (pages - 1) * getauxval(AT_PAGESZ) : 0;
}

/* The process's file adds in its reaped children; a thread's leaves out the other threads. */
static const char *own_io_file(void)
{
    const struct writer *writer = writer_first();
    struct rusage children = {0};

    kernel(SYS_getrusage, RUSAGE_CHILDREN, &children);
    if (!children.ru_minflt)
        return "/proc/self/io";
    return writer && !writer->next && writer->slot->threads == 1 ? "/proc/thread-self/io" : NULL;
}

static void read_syscall_bytes(struct rprof_usage *usage)
{
    const char *path = own_io_file();
    uint64_t own = kernel_bytes_read() - parent_bytes_read;
    char text[256];

    if (!path || kernel_read_file(path, text, sizeof(text)) <= 0)
        return;

    uint64_t all = labelled(text, "rchar:");

    usage->syscall_read_bytes = all > own ? all - own : all;
    all = labelled(text, "wchar:");
    own = rprof_load(&left_out_write_bytes);
    usage->syscall_write_bytes = all > own ? all - own : all != 0;
}

static COLD uint64_t read_peak_resident(void)
{
    char text[1536];

    if (kernel_read_file("/proc/self/status", text, sizeof(text)) <= 0)
        return 0;

    uint64_t kib = labelled(text, "VmHWM:");

    return kib ? (kib - 1) * 1024 : 0;
}

void usage_read(struct rprof_usage *usage, unsigned detail)
{
    struct rusage counts = {0};

    kernel(SYS_getrusage, RUSAGE_SELF, &counts);
    *usage = (struct rprof_usage){
        .time_ns = clock_now(),
        .user_ns = timeval_ns(counts.ru_utime),
        .system_ns = timeval_ns(counts.ru_stime),
        .peak_resident_bytes = counts.ru_maxrss > inherited_peak_kib ? counts.ru_maxrss * 1024 : 0,
        .minor_faults = counts.ru_minflt,
        .major_faults = counts.ru_majflt,
        .voluntary_switches = counts.ru_nvcsw,
        .involuntary_switches = counts.ru_nivcsw,
        .storage_read_bytes = counts.ru_inblock * USAGE_BLOCK_BYTES,
        .storage_write_bytes = counts.ru_oublock * USAGE_BLOCK_BYTES,
    };
    if (detail & USAGE_RESIDENT)
        read_resident(usage);
    if (detail & USAGE_SYSCALLS)
        read_syscall_bytes(usage);
    if (usage->peak_resident_bytes < usage->resident_bytes)
        usage->peak_resident_bytes = usage->resident_bytes;
}

static void raise_to(rprof_word *counter, uint64_t value)
{
    uint64_t seen = rprof_load(counter);

    while (seen < value && !__atomic_compare_exchange_n(counter, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

/* All but the resident size only grow, so a thread that was overtaken does no harm. */
void usage_publish(const struct rprof_usage *usage)
{
    struct rprof_usage *latest = &segment.process->usage;

    if (usage->resident_bytes)
        rprof_store(&latest->resident_bytes, usage->resident_bytes);
    for (size_t i = 0; i < sizeof(*usage) / sizeof(rprof_word); i++)
        raise_to((rprof_word *)latest + i, ((const rprof_word *)usage)[i]);
}

void usage_process_starts(bool forked, bool is_root)
{
    struct rusage counts = {0};

    if (!forked)
        kernel(SYS_getrusage, RUSAGE_SELF, &counts);
    parent_bytes_read = forked ? kernel_bytes_read() : 0;
    earlier_own_read_bytes = segment.process->own_read_bytes;
    left_out_write_bytes = 0;
    inherited_peak_kib = counts.ru_maxrss;
    /* The top of a tree is the first thing in a report. */
    worth_detail_from_ns = is_root ? 0 : clock_now() + WORTH_DETAIL_NS;
}

void usage_publish_own_reads(void)
{
    raise_to(&segment.process->own_read_bytes,
             earlier_own_read_bytes + kernel_bytes_read() - parent_bytes_read);
}

void usage_leave_out_write(uint64_t bytes)
{
    rprof_add_shared(&left_out_write_bytes, bytes);
}

void usage_add_late_write(uint64_t bytes)
{
    rprof_word *counted = &segment.process->usage.syscall_write_bytes;

    if (rprof_load(&segment.process->state) == RPROF_EXITED && rprof_load(counted))
        rprof_add_shared(counted, bytes);
}

void usage_image_ends(bool exiting)
{
    bool thorough = clock_now() >= worth_detail_from_ns;
    struct rprof_usage usage;

    usage_read(&usage, thorough || exiting ? USAGE_SYSCALLS : USAGE_CHEAP);
    if (thorough && !usage.peak_resident_bytes)
        usage.peak_resident_bytes = read_peak_resident();
    usage_publish(&usage);
}
