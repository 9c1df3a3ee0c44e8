#include "publish/index.h"

#include <string.h>

#include "platform/compiler.h"
#include "publish/scratch.h"

enum {
    FIRST_ENTRIES = 32,
};

static size_t table_bytes(uint32_t entries)
{
    return sizeof(struct index_table) + entries * sizeof(struct index_entry);
}

static struct index_entry *place(struct index_table *table, struct index_entry entry)
{
    uint32_t i = entry.hash & table->mask;

    while (table->entries[i].ref)
        i = (i + 1) & table->mask;
    table->count++;
    table->entries[i].hash = entry.hash;
    signal_fence();
    table->entries[i].ref = entry.ref;
    return &table->entries[i];
}

static bool grow(struct index *index)
{
    struct index_table *old = index->table;
    uint32_t old_entries = old ? old->mask + 1 : 0;
    uint32_t entries = old ? old_entries * 2 : FIRST_ENTRIES;
    struct index_table *table = scratch_take(table_bytes(entries));

    if (!table)
        return false;
    /* A fresh page that is read before it is written faults twice. */
    memset(table, 0, table_bytes(entries));
    table->mask = entries - 1;
    for (uint32_t i = 0; i < old_entries; i++) {
        if (old->entries[i].ref)
            place(table, old->entries[i]);
    }
    signal_fence();
    index->table = table;
    signal_fence();
    if (old)
        scratch_discard(old, table_bytes(old_entries));
    return true;
}

struct index_entry *index_insert(struct index *index, uint32_t hash, rprof_ref ref)
{
    bool crowded = !index->table || index->table->count > index->table->mask / 4 * 3;

    if (crowded && !grow(index))
        return NULL;
    return place(index->table, (struct index_entry){hash, ref});
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t hash_bytes(const void *bytes, uint64_t length)
{
    const unsigned char *at = bytes, *end = at + length;
    uint64_t hash = length, word = 0;

    if (length < sizeof(word)) {
        while (at < end)
            word = word << 8 | *at++;
        return hash_word(mix(hash, word));
    }
    for (; end - at > (long)sizeof(word); at += sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        hash = mix(hash, word);
    }
    memcpy(&word, end - sizeof(word), sizeof(word)); /* may overlap the one before */
    return hash_word(mix(hash, word));
}
