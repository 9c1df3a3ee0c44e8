/*
 * paced busy|sleeping|threaded PERIOD_US, or paced faulting
 *
 * A loop that runs to the clock, and in each period gives two functions the same time. Prints lines
 * of "function nanoseconds".
 */
#include <pthread.h>
#include <sys/mman.h>

#include "work.h"

enum {
    EACH_MS = 400,
    FAULTED_BYTES = 1 << 20,
};

static uint64_t period_ns = MS, spent_ns[2];

static inline __attribute__((always_inline)) void spin_until(uint64_t end_ns)
{
    while (clock_ns(CLOCK_MONOTONIC) < end_ns) {
        for (volatile int i = 0; i < 500; i++)
            continue;
    }
}

NAMED void update(uint64_t end_ns)
{
    spin_until(end_ns);
}

NAMED void render(uint64_t end_ns)
{
    spin_until(end_ns);
}

/* Nearly all of its time is in the kernel, and little of that in a system call. */
NAMED void touch_pages(uint64_t end_ns)
{
    while (clock_ns(CLOCK_MONOTONIC) < end_ns) {
        volatile char *pages =
            mmap(NULL, FAULTED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        for (size_t at = 0; at < FAULTED_BYTES; at += 4096)
            pages[at] = 1;
        munmap((void *)pages, FAULTED_BYTES);
    }
}

static void run_frame(void (*first)(uint64_t), uint64_t start_ns, uint64_t each_ns)
{
    uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    first(start_ns + each_ns);

    uint64_t between_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    render(start_ns + 2 * each_ns);
    spent_ns[0] += between_ns - before_ns;
    spent_ns[1] += clock_ns(CLOCK_THREAD_CPUTIME_ID) - between_ns;
}

/* On a crowded machine equal spans of the clock give the two unequal CPU time. */
static bool lasts(void)
{
    return spent_ns[0] < EACH_MS * MS || spent_ns[1] < EACH_MS * MS;
}

static uint64_t present_period_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC) / period_ns * period_ns;
}

static void *busy_loop(void *unused)
{
    while (lasts())
        run_frame(update, present_period_ns(), period_ns / 2);
    return unused;
}

static void busy(void)
{
    busy_loop(NULL);
}

static void threaded(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, busy_loop, NULL);
    pthread_join(thread, NULL);
}

/*
 * Each frame is over before a kernel tick of 4 ms could have met it twice. Its CPU time is none of
 * the perf event's periods, from 3.7 to 4.3 ms: docs/sampling.md has that limit.
 */
static void sleeping(void)
{
    while (lasts()) {
        uint64_t start_ns = present_period_ns() + period_ns;
        struct timespec start = {(time_t)(start_ns / (1000 * MS)), (long)(start_ns % (1000 * MS))};

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
        run_frame(update, start_ns, 15 * MS / 10);
    }
}

static void faulting(void)
{
    while (lasts())
        run_frame(touch_pages, clock_ns(CLOCK_MONOTONIC), 3 * MS + random() % (2 * MS));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"busy", busy}, {"threaded", threaded}, {"sleeping", sleeping}, {"faulting", faulting},
        {NULL},
    };

    if (argc > 2)
        period_ns = strtoull(argv[2], NULL, 10) * 1000;

    int status = run_scenario(scenarios, argc, argv);

    printf("%s %lu\nrender %lu\n", argc > 2 ? "update" : "touch_pages", spent_ns[0], spent_ns[1]);
    return status;
}
