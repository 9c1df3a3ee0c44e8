/* A hash map from addresses and handles to two words, with removal. A zeroed map is empty. */
#pragma once

#include <stdint.h>

struct map_entry {
    uint64_t key; /* never 0 */
    void *object;
    uint64_t number;
};

struct map {
    struct map_entry *entries;
    uint32_t capacity;
    uint32_t count;
};

/* An entry is good until the next insertion or removal. NULL if there is none. */
struct map_entry *map_find(const struct map *map, uint64_t key);

/* The key's entry, zeroed if it is new. NULL if the key is 0 or memory ran out. */
struct map_entry *map_insert(struct map *map, uint64_t key);

/* Returns what the entry held, or zeros. */
struct map_entry map_remove(struct map *map, uint64_t key);

void map_clear(struct map *map);
