/* What sampling with stacks costs CPU-bound work. Bare blocks hold the ticks back, unseen. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rounds.h"

enum {
    DEPTH = 32,
    ROUNDS = 150,
    ITEMS = 20000,
    SORTS_PER_BLOCK = 16,
};

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Sorting recurses and calls back, so the stacks keep changing. */
static void sort_numbers(void)
{
    static int items[ITEMS];
    uint32_t state = 1;

    for (int i = 0; i < ITEMS; i++)
        items[i] = (int)((state = state * 1664525 + 1013904223) >> 1);
    qsort(items, ITEMS, sizeof(items[0]), by_value);
}

static __attribute__((noinline)) void descend(unsigned depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    for (int i = 0; !depth && i < SORTS_PER_BLOCK; i++)
        sort_numbers();
    __asm__ volatile(""); /* not a tail call */
}

static void block(bool measured, size_t round, void *context)
{
    uint64_t mask = measured ? 0 : 1 << (SIGURG - 1);

    (void)round, (void)context;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    descend(DEPTH);
}

int main(void)
{
    need_agent();

    struct comparison result = compare(block, NULL, ROUNDS, 1);

    printf("CPU-bound C, stacks of about 50 frames: %.4f x bare (quartiles %.4f-%.4f), target 1.01 "
           "x\n",
           result.ratio[1], result.ratio[0], result.ratio[2]);
    return 0;
}
