/*
 * What the wrappers of malloc and free cost; bare blocks call libc's own functions. With a number,
 * it holds that many blocks, and prints its resident KiB.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "rounds.h"

enum {
    ROUNDS = 200,
    PAIRS = 50000,
    SLOTS = 1024,
    HELD_BYTES = 1 << 30,
};

void *__libc_malloc(size_t bytes);
void __libc_free(void *block);

static void *(*const volatile allocators[2])(size_t) = {__libc_malloc, malloc};
static void (*const volatile releasers[2])(void *) = {__libc_free, free};

struct sizes {
    const char *name;
    uint32_t least;
    uint32_t spread; /* a power of two */
    uint32_t slots;  /* likewise; how many blocks are live at once */
};

static void churn(bool measured, size_t round, void *context)
{
    void *(*allocate)(size_t) = allocators[measured];
    void (*release)(void *) = releasers[measured];
    const struct sizes sizes = *(const struct sizes *)context;
    void *slots[SLOTS] = {0};

    (void)round;
    for (uint32_t i = 0; i < PAIRS; i++) {
        void **slot = &slots[i & (sizes.slots - 1)];

        release(*slot);
        *slot = allocate(sizes.least + (i * 7919 & (sizes.spread - 1)));
    }
    for (uint32_t i = 0; i < sizes.slots; i++)
        release(slots[i]);
}

static void hold(size_t count, size_t bytes)
{
    static void **latest;

    while (count--) {
        void **block = malloc(bytes);

        *block = latest;
        latest = block;
    }
}

static void time_pairs(struct sizes sizes, const char *target)
{
    struct comparison result = compare(churn, &sizes, ROUNDS, PAIRS);

    print_added(sizes.name, &result, target);
}

int main(int argc, char **argv)
{
    struct rusage usage;

    if (argc > 1) {
        hold(strtoul(argv[1], NULL, 10), 3 * sizeof(void *));
        getrusage(RUSAGE_SELF, &usage);
        printf("%ld\n", usage.ru_maxrss);
        return 0;
    }
    need_agent();
    time_pairs((struct sizes){"malloc and free of 64 bytes", 64, 1, 1}, "2 ns");
    time_pairs((struct sizes){"of 16 to 528 bytes, 1,024 at a time", 16, 512, SLOTS}, "2 ns");
    time_pairs((struct sizes){"of 4 KiB", 4096, 1, 1}, "none");
    time_pairs((struct sizes){"of 100 KiB, never touched", 100 * 1024, 1, 1}, "none");
    hold(HELD_BYTES / 65536, 65536);
    time_pairs((struct sizes){"of 16 to 528 bytes, beside 1 GiB", 16, 512, SLOTS}, "2 ns");
    return 0;
}
