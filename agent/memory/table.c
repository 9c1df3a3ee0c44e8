#include "memory/table.h"

#include "publish/index.h"
#include "publish/scratch.h"
#include "rprof/seqlock.h"

enum {
    BUCKET_SLOTS = 8,
    FIRST_LEVEL_BUCKETS = 8,

    KEY_NONE = 0,
    KEY_BUSY = 1, /* one thread is filling or emptying the slot */
};

struct bucket {
    uintptr_t keys[BUCKET_SLOTS];
    struct block blocks[BUCKET_SLOTS];
};

static uint32_t buckets_at(unsigned level)
{
    return (uint32_t)FIRST_LEVEL_BUCKETS << 2 * level;
}

static struct bucket *level_at(const struct block_table *table, unsigned level)
{
    return level < TABLE_LEVELS ? rprof_acquire(&table->levels[level]) : NULL;
}

static struct bucket *make_level(struct block_table *table, unsigned level)
{
    size_t bytes = buckets_at(level) * sizeof(struct bucket);
    struct bucket *fresh = scratch_take(bytes), *found = NULL;

    if (!fresh || __atomic_compare_exchange_n(&table->levels[level], &found, fresh, false,
                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    scratch_discard(fresh, bytes);
    return found;
}

static bool claim(struct bucket *bucket, unsigned slot, uintptr_t key)
{
    return __atomic_compare_exchange_n(&bucket->keys[slot], &key, KEY_BUSY, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool block_table_insert(struct block_table *table, uintptr_t key, const struct block *block)
{
    uint32_t hash = hash_word(key);

    for (unsigned level = 0; level < TABLE_LEVELS; level++) {
        struct bucket *bucket = level_at(table, level) ?: make_level(table, level);

        if (!bucket)
            return false;
        bucket += hash & (buckets_at(level) - 1);
        for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
            if (rprof_load(&bucket->keys[slot]) != KEY_NONE || !claim(bucket, slot, KEY_NONE))
                continue;
            rprof_copy_words(&bucket->blocks[slot], block, sizeof(*block));
            rprof_release(&bucket->keys[slot], key);
            return true;
        }
    }
    return false;
}

static bool is_selected(const struct block *block, const struct selection *selection)
{
    return rprof_load(&block->start) < selection->end &&
           rprof_load(&block->end) > selection->start &&
           rprof_load(&block->birth) <= selection->birth;
}

static bool take_slot(struct bucket *bucket, unsigned slot, uintptr_t key,
                      const struct selection *selection, struct block *taken)
{
    if (!is_selected(&bucket->blocks[slot], selection) || !claim(bucket, slot, key))
        return false;
    *taken = bucket->blocks[slot];

    /* Another block with that key may have taken its place meanwhile. */
    bool selected = is_selected(taken, selection);

    rprof_release(&bucket->keys[slot], selected ? KEY_NONE : key);
    return selected;
}

bool block_table_take(struct block_table *table, uintptr_t key, const struct selection *selection,
                      struct block *taken)
{
    uint32_t hash = hash_word(key);
    struct bucket *bucket;

    for (unsigned level = 0; (bucket = level_at(table, level)); level++) {
        bucket += hash & (buckets_at(level) - 1);
        for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
            if (rprof_acquire(&bucket->keys[slot]) == key &&
                take_slot(bucket, slot, key, selection, taken))
                return true;
        }
    }
    return false;
}

bool block_table_take_next(struct block_table *table, uint32_t *cursor,
                           const struct selection *selection, struct block *taken)
{
    struct bucket *buckets;

    for (uint32_t level = 0, first = 0; (buckets = level_at(table, level));
         first += buckets_at(level++)) {
        for (; *cursor < first + buckets_at(level); ++*cursor) {
            struct bucket *bucket = &buckets[*cursor - first];

            for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
                uintptr_t key = rprof_acquire(&bucket->keys[slot]);

                if (key > KEY_BUSY && take_slot(bucket, slot, key, selection, taken))
                    return true;
            }
        }
    }
    return false;
}

uint32_t block_table_buckets(const struct block_table *table)
{
    uint32_t count = 0;

    for (unsigned level = 0; level_at(table, level); level++)
        count += buckets_at(level);
    return count;
}
