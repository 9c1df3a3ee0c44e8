#include "rounds.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double timed(clockid_t clock, block_of_work *work, bool measured, size_t round,
                    void *context)
{
    struct timespec start, end;

    clock_gettime(clock, &start);
    work(measured, round, context);
    clock_gettime(clock, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void quartiles(double *values, size_t count, double result[3])
{
    qsort(values, count, sizeof(*values), by_value);
    for (size_t i = 0; i < 3; i++)
        result[i] = values[count * (i + 1) / 4];
}

struct comparison compare_on(clockid_t clock, block_of_work *work, void *context, size_t rounds,
                             size_t calls)
{
    double *bare = calloc(3 * rounds, sizeof(double));
    double totals[2] = {0};
    struct comparison result;

    if (!bare)
        err(1, "calloc");

    double *added = bare + rounds, *ratio = added + rounds;

    for (size_t round = 0; round < rounds; round++) {
        bool first = round % 2;
        double times[2];

        times[first] = timed(clock, work, first, round, context) / (double)calls;
        times[!first] = timed(clock, work, !first, round, context) / (double)calls;
        bare[round] = times[false];
        added[round] = times[true] - times[false];
        ratio[round] = times[true] / times[false];
        totals[false] += times[false];
        totals[true] += times[true];
    }
    quartiles(bare, rounds, result.bare_ns);
    quartiles(added, rounds, result.added_ns);
    quartiles(ratio, rounds, result.ratio);
    result.total_ratio = totals[true] / totals[false];
    free(bare);
    return result;
}

struct comparison compare(block_of_work *work, void *context, size_t rounds, size_t calls)
{
    return compare_on(CLOCK_THREAD_CPUTIME_ID, work, context, rounds, calls);
}

void print_added(const char *what, const struct comparison *result, const char *target)
{
    printf("%s: %+.2f ns (quartiles %+.2f to %+.2f) on %.1f ns, %.3f x bare (%.3f x in all); "
           "target: %s\n",
           what, result->added_ns[1], result->added_ns[0], result->added_ns[2], result->bare_ns[1],
           result->ratio[1], result->total_ratio, target);
}

void need_agent(void)
{
    if (!dlsym(RTLD_DEFAULT, "ais_agent_counter_add"))
        errx(1, "run this with the agent preloaded, as meson test --benchmark does");
}
