#include "unwind/memo.h"

uint64_t memo_mix_text(uint64_t key, const char *text)
{
    /* A key that is a small number would cancel against the first letter. */
    key = memo_scatter(key);
    do
        key = memo_mix(key, (uint8_t)*text);
    while (*text++);
    return key;
}

/* What memo_scatter() gave for the entry's key; 0 if it is empty. */
static uint64_t scattered_key(const struct memo_entry *entry)
{
    uint64_t key = __atomic_load_n(&entry->check, __ATOMIC_RELAXED);

    for (unsigned i = 0; i < MEMO_WORDS; i++)
        key ^= __atomic_load_n(&entry->value[i], __ATOMIC_RELAXED);
    return key;
}

static struct memo_entry *choose_entry(struct memo *memo, uint64_t scattered)
{
    struct memo_entry *set = memo->sets[scattered >> (64 - MEMO_SET_BITS)];

    for (unsigned way = 0; way < MEMO_WAYS; way++) {
        uint64_t held = scattered_key(&set[way]);

        if (held == scattered || held == 0)
            return &set[way];
    }
    return &set[__atomic_fetch_add(&memo->evictions, 1, __ATOMIC_RELAXED) % MEMO_WAYS];
}

void memo_put(struct memo *memo, uint64_t key, const void *value, size_t bytes)
{
    uint64_t words[MEMO_WORDS] = {0};
    uint64_t check = memo_scatter(key);
    struct memo_entry *entry = choose_entry(memo, check);

    memcpy(words, value, bytes);
    for (unsigned i = 0; i < MEMO_WORDS; i++) {
        __atomic_store_n(&entry->value[i], words[i], __ATOMIC_RELAXED);
        check ^= words[i];
    }
    __atomic_store_n(&entry->check, check, __ATOMIC_RELEASE);
}
