/*
 * Wrappers take no lock and keep no count, so the kernel is asked instead. A thread has left the
 * agent once it sleeps, since a wrapper asks agent_active() again after a call that may block, or
 * once it has had more CPU time than anything in the agent takes.
 */
#include "lifecycle/sandbox.h"

#include <string.h>
#include <time.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/text.h"

enum {
    LONGEST_VISIT_NS = 5 * 1000 * 1000,
    PATIENCE_NS = SECOND_NS,
    POLL_NS = 500 * 1000,
    BLIND_WAIT_NS = 50 * 1000 * 1000,
    THREAD_CLOCK = 6, /* the kernel's CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED */
};

static uint64_t cpu_time_of(uint32_t tid)
{
    return kernel_clock((clockid_t)(~tid << 3 | THREAD_CLOCK));
}

/* Or in the middle of a page fault. */
static bool is_running(const char *thread)
{
    char buffer[48], status[64];
    struct text path = text_in(buffer, sizeof(buffer));

    text_add(&path, "/proc/self/task/");
    text_add(&path, thread);
    text_add(&path, "/stat");
    kernel_read_file(path.bytes, status, sizeof(status));

    const char *name_end = strrchr(status, ')');

    return name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

static bool wait_for_thread(long folder, const char *name, void *deadline_ns)
{
    const char *cursor = name;
    uint32_t tid = text_parse_number(&cursor, 10);

    (void)folder;
    if (!tid || tid == kernel(SYS_gettid))
        return true;
    for (uint64_t since_ns = cpu_time_of(tid);
         is_running(name) && cpu_time_of(tid) - since_ns < LONGEST_VISIT_NS;
         kernel_sleep(POLL_NS)) {
        if (clock_exact() > *(uint64_t *)deadline_ns)
            return false;
    }
    return true;
}

void bystanders_wait(void)
{
    uint64_t deadline_ns = clock_exact() + PATIENCE_NS;

    if (!kernel_list_folder("/proc/self/task", wait_for_thread, &deadline_ns))
        kernel_sleep(BLIND_WAIT_NS);
}
