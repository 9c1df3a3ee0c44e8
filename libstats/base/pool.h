/* A set of strings, numbered from 1 in the order in which they came. They never move. */
#pragma once

#include "base/index.h"

/* All zeros is an empty pool. */
struct pool {
    struct index index;
    const char **strings;
    uint32_t count;
    struct pool_block *block;
    size_t room; /* in the block */
};

/* The string's number; 0 if memory ran out. */
uint32_t pool_add(struct pool *pool, const char *string);

/* 0 if it is not there. */
uint32_t pool_find(const struct pool *pool, const char *string);

static inline const char *pool_string(const struct pool *pool, uint32_t number)
{
    return pool->strings[number - 1];
}

void pool_free(struct pool *pool);
