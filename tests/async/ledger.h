/* A workload's own count of what it moved, which it prints as "OP OPS BYTES ERRORS NAME" lines. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    FILE_BLOCKS = 64, /* the test makes "a" and "b" this long, less a few bytes */
    UNSUPPORTED = 77,
};

struct account {
    const char *op;
    const char *name;
    long ops, bytes, errors;
};

static struct account accounts[16];

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s (%s)\n", line, text, strerror(errno));
        exit(1);
    }
}

static inline struct account *account(const char *op, const char *name)
{
    struct account *entry = accounts;

    while (entry->op && (strcmp(entry->op, op) != 0 || strcmp(entry->name, name) != 0))
        entry++;
    entry->op = op;
    entry->name = name;
    return entry;
}

static inline void enter_result(struct account *entry, long result)
{
    entry->ops++;
    entry->bytes += result > 0 ? result : 0;
    entry->errors += result < 0;
}

static inline void print_accounts(void)
{
    for (const struct account *entry = accounts; entry->op; entry++)
        printf("%s %ld %ld %ld %s\n", entry->op, entry->ops, entry->bytes, entry->errors,
               entry->name);
    fflush(stdout);
}

static inline int open_file(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    CHECK(fd >= 0);
    return fd;
}

/* Every block in turn, so that one read in FILE_BLOCKS is short. */
static inline off_t block_offset(long i)
{
    return i * 7 % FILE_BLOCKS * BLOCK;
}

struct mode {
    const char *name;
    void (*run)(void);
};

static inline int run_mode(const struct mode *modes, int count, char **arguments)
{
    while (count == 2 && modes->name && strcmp(modes->name, arguments[1]) != 0)
        modes++;
    CHECK(count == 2 && modes->name);
    modes->run();
    print_accounts();
    return 0;
}
