/*
 * A private hash index from 32-bit hashes to records, for one writer. It stays whole if a signal
 * handler never returns to an insertion. A zeroed index is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "rprof/segment.h"

struct index_entry {
    uint32_t hash;
    rprof_ref ref; /* 0 in an empty entry */
};

struct index_table {
    uint32_t mask;
    uint32_t count;
    struct index_entry entries[];
};

struct index {
    struct index_table *table;
};

typedef bool index_matches(rprof_ref ref, const void *key);

static inline struct index_entry *index_find(const struct index *index, uint32_t hash,
                                             index_matches *matches, const void *key)
{
    struct index_table *table = index->table;

    if (!table)
        return 0;
    for (uint32_t i = hash & table->mask; table->entries[i].ref; i = (i + 1) & table->mask) {
        if (table->entries[i].hash == hash && matches(table->entries[i].ref, key))
            return &table->entries[i];
    }
    return 0;
}

/* The index must not be empty. */
static inline void index_prefetch(const struct index *index, uint32_t hash)
{
    __builtin_prefetch(&index->table->entries[hash & index->table->mask], 1);
}

/* Returns the new entry, which is good until the next insertion; NULL if memory ran out. */
struct index_entry *index_insert(struct index *index, uint32_t hash, rprof_ref ref);

uint32_t hash_bytes(const void *bytes, uint64_t length);

static inline uint32_t hash_word(uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)word * 0x9e3779b97f4a7c15;

    return (uint32_t)(((uint64_t)product ^ (uint64_t)(product >> 64)) * 0x9e3779b97f4a7c15 >> 32);
}
