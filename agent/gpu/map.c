#include "gpu/map.h"

#include "platform/kernel.h"
#include "publish/index.h"

enum {
    FIRST_CAPACITY = 128,
};

/* The key's slot, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    uint32_t mask = map->capacity - 1, slot = hash_word(key) & mask;

    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & mask;
    return &map->entries[slot];
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map->count ? probe(map, key) : NULL;

    return entry && entry->key ? entry : NULL;
}

static bool grow(struct map *map)
{
    struct map larger = {.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY,
                         .count = map->count};

    larger.entries = kernel_map(larger.capacity * sizeof(*larger.entries));
    if (!larger.entries)
        return false;
    for (uint32_t slot = 0; slot < map->capacity; slot++) {
        if (map->entries[slot].key)
            *probe(&larger, map->entries[slot].key) = map->entries[slot];
    }
    map_clear(map);
    *map = larger;
    return true;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);

    if (entry || !key || (map->count >= map->capacity / 2 && !grow(map)))
        return entry;
    entry = probe(map, key);
    entry->key = key;
    map->count++;
    return entry;
}

struct map_entry map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);

    if (!entry)
        return (struct map_entry){0};

    struct map_entry removed = *entry;
    uint32_t mask = map->capacity - 1, hole = entry - map->entries;

    /* Later entries of the run move back, unless that would put them before their own slot. */
    for (uint32_t slot = (hole + 1) & mask; map->entries[slot].key; slot = (slot + 1) & mask) {
        if (((slot - hash_word(map->entries[slot].key)) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
    return removed;
}

void map_clear(struct map *map)
{
    if (map->entries)
        kernel_unmap(map->entries, map->capacity * sizeof(*map->entries));
    *map = (struct map){0};
}
