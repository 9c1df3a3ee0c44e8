#include "proc/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clocks.h"
#include "proc/proc.h"
#include "proc/sandbox.h"

enum {
    STATUS_BYTES = 16384,
    SYSTEM_TIME_FIELD = 15, /* of stat */
    PROCESSOR_FIELD = 39,
};

#define LONGEST_VISITS (100 * MILLISECOND)

struct scheduler_clock {
    int cpu;
    bool is_known;
    uint64_t lag_ns; /* behind CLOCK_MONOTONIC, modulo 2^64 */
};

static ssize_t read_text(int pid, int tid, const char *file, char *text, size_t size)
{
    char name[40];

    snprintf(name, sizeof(name), "task/%d/%s", tid, file);
    return proc_read(pid, name, text, size);
}

static char *after(char *text, const char *label)
{
    char *found = strstr(text, label);

    return found ? found + strlen(label) : text + strlen(text);
}

static enum ais_thread_state state_of(char letter)
{
    switch (letter) {
    case 'R':
        return AIS_THREAD_RUNNING;
    case 'S':
    case 'I':
        return AIS_THREAD_SLEEPING;
    case 'D':
        return AIS_THREAD_UNINTERRUPTIBLE;
    case 'T':
    case 't':
        return AIS_THREAD_STOPPED;
    default:
        return AIS_THREAD_UNKNOWN;
    }
}

bool task_read(int pid, int tid, struct task *task)
{
    char text[STATUS_BYTES];

    read_text(pid, tid, "status", text, sizeof(text));
    *task = (struct task){
        .tid = tid,
        .inner_tid = tid,
        .state = state_of(*after(text, "\nState:\t")),
        .switches = strtoull(after(text, "\nvoluntary_ctxt_switches:"), NULL, 10),
        .preemptions = strtoull(after(text, "\nnonvoluntary_ctxt_switches:"), NULL, 10),
    };
    task->switches += task->preemptions;
    sscanf(after(text, "Name:\t"), "%31[^\n]", task->name);
    for (char *at = after(text, "\nNSpid:"); *at == '\t';)
        task->inner_tid = (int)strtol(at + 1, &at, 10);
    return task->state != AIS_THREAD_UNKNOWN;
}

bool task_times(int pid, int tid, struct task_times *times)
{
    char text[80], *at = text;

    if (read_text(pid, tid, "schedstat", text, sizeof(text)) <= 0)
        return false;
    times->cpu_ns = strtoull(at, &at, 10);
    times->queued_ns = strtoull(at, &at, 10);
    times->slices = strtoull(at, &at, 10);
    return true;
}

void tasks_visit(int pid, void (*visit)(int tid, void *context), void *context)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/task", pid);

    DIR *folder = opendir(path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            visit(atoi(entry->d_name), context);
    }
    if (folder)
        closedir(folder);
}

struct listing {
    int pid;
    struct task *tasks;
    size_t count;
};

static void list_task(int tid, void *context)
{
    struct listing *listing = context;

    if (array_grow(&listing->tasks, listing->count, sizeof(*listing->tasks)))
        listing->count += task_read(listing->pid, tid, &listing->tasks[listing->count]);
}

struct task *tasks_list(int pid, size_t *count)
{
    struct listing listing = {pid};

    tasks_visit(pid, list_task, &listing);
    *count = listing.count;
    return listing.tasks;
}

bool task_is_still(int pid, const struct task *task)
{
    struct task now;

    return task->state != AIS_THREAD_RUNNING && task_read(pid, task->tid, &now) &&
           now.state == task->state && now.switches == task->switches;
}

int task_call(int pid, int tid, struct task_call *call)
{
    char text[256], *at;

    if (read_text(pid, tid, "syscall", text, sizeof(text)) < 0)
        return errno;
    *call = (struct task_call){strtol(text, &at, 10)};
    if (at == text)
        return EAGAIN;
    for (size_t i = 0; call->number >= 0 && i < 6; i++)
        call->arguments[i] = strtoull(at, &at, 16);
    call->sp = strtoull(at, &at, 16);
    call->pc = strtoull(at, &at, 16);
    return 0;
}

void task_wchan(int pid, int tid, char *function, size_t size)
{
    read_text(pid, tid, "wchan", function, size);
}

/* When it last ran, by the clock of the CPU that it ran on; or 0. */
static uint64_t last_run_ns(int pid, int tid)
{
    char text[512];
    uint64_t milliseconds, rest_ns;

    read_text(pid, tid, "sched", text, sizeof(text));
    if (sscanf(after(text, "\nse.exec_start"), " : %" SCNu64 ".%" SCNu64, &milliseconds,
               &rest_ns) != 2)
        return 0;
    return milliseconds * MILLISECOND + rest_ns;
}

/* -1 if it is gone. */
static long long stat_field(int pid, int tid, int number)
{
    char text[1280];

    read_text(pid, tid, "stat", text, sizeof(text));

    const char *at = strrchr(text, ')');

    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? atoll(at) : -1;
}

uint64_t task_system_ns(int pid, int tid)
{
    long long ticks = stat_field(pid, tid, SYSTEM_TIME_FIELD);

    return ticks > 0 ? (uint64_t)ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

static bool run_on(const cpu_set_t *cpus)
{
    return sandbox_syscall(SYS_sched_setaffinity, 0, sizeof(*cpus), (long)cpus, 0, 0) == 0;
}

/* Each CPU's clock leaves out its own interrupts and stolen time, and is read by running there. */
static struct scheduler_clock visit(int cpu)
{
    struct scheduler_clock clock = {cpu};
    cpu_set_t before, there;

    CPU_ZERO(&there);
    CPU_SET(cpu, &there);
    if (sched_getaffinity(0, sizeof(before), &before) != 0 || !run_on(&there))
        return clock;
    now_on(CLOCK_THREAD_CPUTIME_ID); /* brings the scheduler's record of us up to date */

    /* In this order, a preemption between the two makes a sleep seem shorter, never longer. */
    uint64_t its_ns = last_run_ns(getpid(), (int)syscall(SYS_gettid));
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    run_on(&before);
    return (struct scheduler_clock){cpu, its_ns != 0, now_ns - its_ns};
}

static const struct scheduler_clock *clock_of(struct scheduler_clocks *clocks, int cpu)
{
    for (size_t i = 0; i < clocks->count; i++) {
        if (clocks->cpus[i].cpu == cpu)
            return &clocks->cpus[i];
    }
    if (cpu < 0 || clocks->spent_ns > LONGEST_VISITS ||
        !array_grow(&clocks->cpus, clocks->count, sizeof(*clocks->cpus)))
        return NULL;

    uint64_t start_ns = now_on(CLOCK_MONOTONIC);

    clocks->cpus[clocks->count] = visit(cpu);
    clocks->spent_ns += now_on(CLOCK_MONOTONIC) - start_ns;
    return &clocks->cpus[clocks->count++];
}

uint64_t task_asleep_ns(int pid, int tid, struct scheduler_clocks *clocks)
{
    uint64_t ran_ns = last_run_ns(pid, tid);
    const struct scheduler_clock *clock =
        ran_ns ? clock_of(clocks, (int)stat_field(pid, tid, PROCESSOR_FIELD)) : NULL;

    if (!clock || !clock->is_known)
        return AIS_UNKNOWN;

    uint64_t now_ns = now_on(CLOCK_MONOTONIC) - clock->lag_ns;

    return now_ns > ran_ns ? now_ns - ran_ns : 0;
}

void scheduler_clocks_free(struct scheduler_clocks *clocks)
{
    free(clocks->cpus);
}
