/* What a victim has completed, in memory that outlives it. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "require.h"

/* Each thread has a file, named by its number, and moves so many bytes at a time. */
enum {
    VICTIM_THREADS = 2,
    VICTIM_BYTES = 24,
};

struct ledger {
    struct {
        volatile uint64_t reads;
        volatile uint64_t writes;
    } threads[VICTIM_THREADS];
};

static inline struct ledger *ledger_map(void)
{
    int fd = open("ledger", O_RDWR | O_CREAT, 0600);
    void *ledger =
        fd >= 0 && ftruncate(fd, sizeof(struct ledger)) == 0
            ? mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;

    require(ledger != MAP_FAILED, "cannot map the ledger");
    close(fd);
    return ledger;
}
