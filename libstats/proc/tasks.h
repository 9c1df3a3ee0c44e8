/* What /proc says of a process's threads. Nothing here stops or signals one. */
#pragma once

#include <ais-stats/waits.h>

struct task {
    int tid;       /* in our namespace */
    int inner_tid; /* in its own, as the agent and glibc's locks know it */
    enum ais_thread_state state;
    uint64_t switches; /* off a CPU: a thread that is asleep twice with the same count never ran */
    char name[32];
    uint64_t preemptions; /* the switches that it did not ask for */
};

/* The scheduler's counts. Both times lag while the thread is runnable. */
struct task_times {
    uint64_t cpu_ns;
    uint64_t queued_ns;
    uint64_t slices; /* how often it was given a CPU */
};

enum {
    NO_SYSTEM_CALL = -1, /* as in a page fault */
};

/* Where a thread that is not running entered the kernel. */
struct task_call {
    long number;
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
};

/* The living threads, for free(). NULL if there are none. */
struct task *tasks_list(int pid, size_t *count);

/* Visits the id of each thread, the oldest first. */
void tasks_visit(int pid, void (*visit)(int tid, void *context), void *context);

/* Much cheaper than task_read(). False if it is gone. */
bool task_times(int pid, int tid, struct task_times *times);

/* Its CPU time in the kernel, in steps of a clock tick. */
uint64_t task_system_ns(int pid, int tid);

/* False if it has ended. */
bool task_read(int pid, int tid, struct task *task);

/* Whether it has not run since `task` was read. */
bool task_is_still(int pid, const struct task *task);

/* 0, or an errno: EAGAIN if it is running, EPERM or EACCES without the right to ptrace it. */
int task_call(int pid, int tid, struct task_call *call);

/* The kernel's function in which it sleeps, or "0". */
void task_wchan(int pid, int tid, char *function, size_t size);

/* The scheduler's clock of each CPU, as far as it was needed. Starts zeroed. */
struct scheduler_clocks {
    struct scheduler_clock *cpus;
    size_t count;
    uint64_t spent_ns;
};

/* The time since it last ran, less what a hypervisor stole meanwhile; or AIS_UNKNOWN. */
uint64_t task_asleep_ns(int pid, int tid, struct scheduler_clocks *clocks);
void scheduler_clocks_free(struct scheduler_clocks *clocks);
