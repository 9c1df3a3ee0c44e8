/* What the workloads share: scenarios, and CPU time spent where a test can find it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stretch.h"

/* A function that keeps its name and its frame. */
#define NAMED static __attribute__((noinline, used))

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Spends that much of the thread's CPU time, nearly all in the caller, and returns how much. */
static inline __attribute__((always_inline)) uint64_t spend(uint64_t cpu_ns)
{
    struct stretch stretch = stretch_of(cpu_ns);

    while (stretch_lasts(&stretch)) {
        for (volatile unsigned i = 0; i < 50000; i++)
            continue;
    }
    return stretch.spent_ns;
}

static inline void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

/* Runs the scenario that the first argument names. The list ends at one without a name. */
static inline int run_scenario(const struct scenario *scenario, int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (; argc > 1 && scenario->name; scenario++) {
        if (strcmp(scenario->name, argv[1]) == 0) {
            scenario->run();
            return 0;
        }
    }
    fprintf(stderr, "no such scenario\n");
    return 2;
}
