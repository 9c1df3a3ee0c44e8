/* Compares two ways to do the same work in one process, in alternating blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

/* Does one block of the work. */
typedef void block_of_work(bool measured, size_t round, void *context);

/* Each has the quartiles over the rounds; the middle one is the median. */
struct comparison {
    double bare_ns[3]; /* for each call */
    double added_ns[3];
    double ratio[3];
    double total_ratio; /* which also has the rare, costly calls */
};

/* In the thread's CPU time, to which other work on the machine adds little. */
struct comparison compare(block_of_work *work, void *context, size_t rounds, size_t calls);
struct comparison compare_on(clockid_t clock, block_of_work *work, void *context, size_t rounds,
                             size_t calls);

void print_added(const char *what, const struct comparison *result, const char *target);

/* Ends the program unless the agent is loaded. */
void need_agent(void);
