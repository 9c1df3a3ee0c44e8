/* Publishes known numbers in each sort of trouble. It works in the current directory. */
#include <ais-stats/instrument.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../io/workload.h"

static struct ais_metric items = AIS_METRIC("items");
static struct ais_metric depth = AIS_METRIC("depth");
static struct ais_metric sizes = AIS_METRIC("sizes");
static atomic_long handled;

static long clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *write_some(void *unused)
{
    must(write(open("written", O_WRONLY | O_CREAT, 0600), "0123456789", 10) == 10);
    return unused;
}

static void in_threads(void *(*work)(void *), int count)
{
    pthread_t threads[8];

    for (int i = 0; i < count; i++)
        must(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void each_sort(void)
{
    struct ais_metric twin = AIS_METRIC("items");

    errno = ENOTNAM;
    ais_phase_begin("setup");
    ais_counter_add(&items, 4000);
    ais_counter_add(&twin, 321);
    ais_gauge_set(&depth, 7);
    ais_gauge_add(&depth, 70);
    ais_gauge_set(&depth, -5);
    ais_gauge_add(&depth, 4);
    for (uint64_t value = 1; value <= 1000; value++)
        ais_observe(&sizes, value * 1000);
    ais_phase_end("setup");
    must(errno == ENOTNAM);
}

static void *update(void *unused)
{
    for (int i = 0; i < 100000; i++) {
        ais_gauge_add(&depth, 1);
        ais_counter_add(&items, 3);
        ais_observe(&sizes, 5);
        ais_gauge_add(&depth, -1);
    }
    return unused;
}

static void threads(void)
{
    for (int round = 0; round < 3; round++)
        in_threads(update, 8);
}

static void on_alarm(int signal)
{
    (void)signal;
    ais_counter_add(&items, 1);
    handled++;
}

static void signals(void)
{
    long own = 0;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; handled < 2000; own++)
        ais_counter_add(&items, 1);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", own + handled);
}

static void family(void)
{
    ais_counter_add(&items, 100000);
    ais_gauge_set(&depth, 50);
    ais_phase_begin("forking");
    if (fork() == 0) {
        ais_counter_add(&items, 1);
        ais_gauge_add(&depth, 2);
        ais_phase_end("forking");
        raise(SIGKILL);
    }
    wait(NULL);
    execl("/proc/self/exe", "metrics", "each-sort", NULL);
    must(false);
}

/* Prints the time and the CPU time around the outer phase, and the CPU time within it. */
static void phases(void)
{
    long start_ns = clock_ns(CLOCK_MONOTONIC), start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    ais_phase_begin("outer");

    long begun_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    usleep(100000);
    for (int pass = 0; pass < 3; pass++) {
        ais_phase_begin("inner");
        ais_phase_begin("inner");
        ais_phase_end("inner");
        in_threads(write_some, 2);
        ais_phase_end("inner");
        write_some(NULL);
    }

    long end_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) + 50000000;

    while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) < end_cpu_ns)
        ;
    ais_phase_end("outer");
    printf("%ld %ld %ld\n", clock_ns(CLOCK_MONOTONIC) - start_ns,
           clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns, end_cpu_ns - begun_cpu_ns);
    fflush(stdout);

    ais_phase_begin("last");
    write_some(NULL);
    raise(SIGKILL);
}

static void misuse(void)
{
    char name[300] = {0};

    ais_counter_add(&(struct ais_metric)AIS_METRIC(NULL), 1);
    ais_gauge_set(&(struct ais_metric)AIS_METRIC(""), 1);
    ais_phase_begin(memset(name, 'x', 256));
    ais_phase_end("never begun");
    ais_counter_add(&(struct ais_metric)AIS_METRIC("=odd \"<b>\n\033[2J\xff"), 1);
    for (int i = 0; i < 1000; i++) {
        ais_phase_begin("step");
        ais_phase_end("step");
    }
    for (int i = 0; i < 2000; i++) {
        snprintf(name, sizeof(name), "name %d", i);
        ais_counter_add(&(struct ais_metric)AIS_METRIC(name), 1);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"each-sort", each_sort},
        {"threads", threads},
        {"signals", signals},
        {"family", family},
        {"phases", phases},
        {"misuse", misuse},
        {0},
    };

    return run_scenario(scenarios, argv[argc > 0]);
}
