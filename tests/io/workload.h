/* What the workloads share. Each works in the current directory. */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define must(condition) must_at(condition, __LINE__)

static inline void must_at(bool holds, int line)
{
    if (!holds)
        err(1, "line %d", line);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* `scenarios` ends at one without a name. */
static inline int run_scenario(const struct scenario *scenarios, const char *name)
{
    for (; name && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, name) == 0) {
            scenarios->run();
            return 0;
        }
    }
    errx(2, "no such scenario");
}
