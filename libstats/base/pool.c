#include "base/pool.h"
#include "base/array.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK_BYTES = 1024,
    BLOCK_BYTES = 64 * 1024,
};

/* Filled from its end. */
struct pool_block {
    struct pool_block *older;
    char bytes[];
};

/* Seeded with a randomised address, so that no file can be made whose strings all collide. */
static uint32_t hash_string(const char *string, size_t length)
{
    uint64_t hash = (uintptr_t)pool_add + length;
    uint64_t word = 0;

    for (; length >= sizeof word; string += sizeof word, length -= sizeof word) {
        memcpy(&word, string, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; length; length--)
        word = word << 8 | (unsigned char)*string++;
    return (uint32_t)hash_mix(hash, word);
}

static uint32_t find(const struct pool *pool, const char *string, uint32_t hash)
{
    uint32_t probes = 0;
    uint32_t number;

    while ((number = index_next(&pool->index, hash, &probes))) {
        const char *held = pool_string(pool, number);

        if (held == string || strcmp(held, string) == 0)
            break;
    }
    return number;
}

uint32_t pool_find(const struct pool *pool, const char *string)
{
    return find(pool, string, hash_string(string, strlen(string)));
}

static bool make_room(struct pool *pool, size_t bytes)
{
    if (!array_grow(&pool->strings, pool->count, sizeof *pool->strings))
        return false;
    if (bytes > pool->room) {
        size_t room = bytes + (pool->block ? BLOCK_BYTES : FIRST_BLOCK_BYTES);
        struct pool_block *block = malloc(sizeof *block + room);

        if (!block)
            return false;
        block->older = pool->block;
        pool->block = block;
        pool->room = room;
    }
    return true;
}

uint32_t pool_add(struct pool *pool, const char *string)
{
    size_t length = strlen(string);
    uint32_t hash = hash_string(string, length);
    uint32_t number = find(pool, string, hash);

    if (number)
        return number;
    if (!make_room(pool, length + 1) || !index_add(&pool->index, hash, pool->count + 1))
        return 0;
    pool->room -= length + 1;
    pool->strings[pool->count] = memcpy(pool->block->bytes + pool->room, string, length + 1);
    return ++pool->count;
}

void pool_free(struct pool *pool)
{
    while (pool->block) {
        struct pool_block *older = pool->block->older;

        free(pool->block);
        pool->block = older;
    }
    free(pool->strings);
    index_free(&pool->index);
    *pool = (struct pool){0};
}
