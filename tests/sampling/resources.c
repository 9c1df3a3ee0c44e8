/* Programs that would notice what the sampler takes: timers, locked memory, calls and signals. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum {
    BUSY_MS = 150, /* long enough for a thread to be given a perf event */
    MOST_ROUNDS = 100,
    SIGNAL_LIMIT = 100,
};

static pthread_barrier_t barrier;

NAMED void busy(void)
{
    spend(BUSY_MS * MS);
}

static int count_perf_events(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    int count = 0;

    while (fgets(line, sizeof(line), maps))
        count += strstr(line, "[perf_event]") != NULL;
    fclose(maps);
    return count;
}

static void print_perf_events(void)
{
    printf("%d perf events\n", count_perf_events());
}

/* A thread has no event while a neighbour preempts it thousands of times a second. */
static void stay_busy_until(int perf_events)
{
    int rounds = 0;

    do
        busy();
    while (count_perf_events() < perf_events && ++rounds < MOST_ROUNDS);
}

static void *idle_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

static void *busy_thread(void *unused)
{
    busy();
    return idle_thread(unused);
}

static void *thread_that_wants_an_event(void *unused)
{
    stay_busy_until(2);
    return idle_thread(unused);
}

static void start_threads(unsigned count, void *(*routine)(void *))
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, count + 1);
    while (count--)
        require(pthread_create(&thread, NULL, routine, NULL) == 0, "pthread_create");
    pthread_barrier_wait(&barrier);
}

static void set_limit(int resource, rlim_t most)
{
    require(setrlimit(resource, &(struct rlimit){most, most}) == 0, "setrlimit");
}

/* Queued signals are counted by user, so this becomes one that has no other process. */
static void become_a_new_user(void)
{
    require(setuid(2000000 + getpid()) == 0, "setuid");
}

static void print_timers_to_be_had(void)
{
    timer_t timer;
    int count = 0;

    while (timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0)
        count++;
    printf("%d timers\n", count);
}

static void limit_then_threads(void)
{
    become_a_new_user();
    set_limit(RLIMIT_SIGPENDING, SIGNAL_LIMIT);
    start_threads(1, busy_thread);
    start_threads(SIGNAL_LIMIT, idle_thread);
    print_timers_to_be_had();
}

static void threads_then_limit(void)
{
    become_a_new_user();
    start_threads(1, busy_thread);
    start_threads(SIGNAL_LIMIT, idle_thread);
    set_limit(RLIMIT_SIGPENDING, SIGNAL_LIMIT);
    print_timers_to_be_had();
}

static void sixteen_locked_pages(void)
{
    set_limit(RLIMIT_MEMLOCK, 16 * (rlim_t)getpagesize());
    start_threads(4, thread_that_wants_an_event);
    print_perf_events();
}

static void *opening_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    while (close(open("/proc/self/root/proc/self/root/dev/null", O_RDONLY)) == 0)
        continue;
    return unused;
}

static void busy_beside_opens(void)
{
    start_threads(5, opening_thread);
    stay_busy_until(1);
    print_perf_events();
}

static void brief_then_busy(void)
{
    spend(20 * MS);
    print_perf_events();
    stay_busy_until(1);
    print_perf_events();
}

static void disable_perf_events(void)
{
    spend(BUSY_MS * MS);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    busy();
}

static void killed_for_perf(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};

    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
            "seccomp");
    busy();
}

static void follow_tracee(pid_t child)
{
    int status;

    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        printf("stopped by %d\n", WSTOPSIG(status));
        ptrace(PTRACE_CONT, child, NULL, NULL);
    }
    printf("status %d\n", status);
}

static void trace_a_fork(void)
{
    pid_t child = fork();

    if (child == 0) {
        require(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace");
        spend(BUSY_MS * MS);
        _exit(0);
    }
    follow_tracee(child);
    busy();
}

/* As gdb starts a program. The tracer's own later children are not traced. */
static void trace_a_program(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL); /* NOLINT(clang-analyzer-unix.Vfork) */
        execl("/proc/self/exe", "resources", "busy", NULL);
        _exit(127);
    }
    follow_tracee(child);
    execl("/proc/self/exe", "resources", "busy", NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"busy", busy},
        {"limit-then-threads", limit_then_threads},
        {"threads-then-limit", threads_then_limit},
        {"sixteen-locked-pages", sixteen_locked_pages},
        {"brief-then-busy", brief_then_busy},
        {"disable-perf-events", disable_perf_events},
        {"busy-beside-opens", busy_beside_opens},
        {"killed-for-perf", killed_for_perf},
        {"trace-a-fork", trace_a_fork},
        {"trace-a-program", trace_a_program},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
