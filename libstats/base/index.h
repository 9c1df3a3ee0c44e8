/* A hash table of numbers, which stand for things that its user keeps and compares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct index_slot {
    uint32_t hash;
    uint32_t number; /* 0 in an empty slot */
};

/* All zeros is an empty index. */
struct index {
    struct index_slot *slots;
    uint32_t mask;
    uint32_t count;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15U;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The next number filed under `hash`, or 0. `probes` starts at 0. */
static inline uint32_t index_next(const struct index *index, uint32_t hash, uint32_t *probes)
{
    while (index->slots) {
        struct index_slot slot = index->slots[(hash + (*probes)++) & index->mask];

        if (!slot.number || slot.hash == hash)
            return slot.number;
    }
    return 0;
}

/* False if memory ran out. */
bool index_add(struct index *index, uint32_t hash, uint32_t number);
void index_free(struct index *index);
