/*
 * The sampled blocks that are live. They are in private memory, so a forked child gets them as they
 * were at the fork. Lock-free, and safe in a signal handler. A zeroed table is empty.
 */
#pragma once

#include "memory/heap.h"

enum {
    TABLE_LEVELS = 7,
};

/* Each level is four times as large as the one before, and is made when that has no room. */
struct block_table {
    struct bucket *levels[TABLE_LEVELS];
};

/* The blocks that overlap a range. Their addresses may have been given out again since `birth`. */
struct selection {
    uintptr_t start;
    uintptr_t end;
    uint64_t birth; /* the latest that is meant */
};

/* A key is above 1, and several blocks may have the same. False if there is no room. */
bool block_table_insert(struct block_table *table, uintptr_t key, const struct block *block);

/* Takes out one selected block with that key, if there is any. */
bool block_table_take(struct block_table *table, uintptr_t key, const struct selection *selection,
                      struct block *taken);

/* The same with any key, going on from `*cursor`, which starts at 0. */
bool block_table_take_next(struct block_table *table, uint32_t *cursor,
                           const struct selection *selection, struct block *taken);

/* How many buckets block_table_take_next() goes through; block_table_take() looks in one of each
 * level. */
uint32_t block_table_buckets(const struct block_table *table);
