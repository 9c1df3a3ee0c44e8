/*
 * What the walks of all threads have worked out: a cache from 64-bit keys to three words, which may
 * forget. It has no lock: an entry's check word is its key mixed with its value, so an entry that
 * two writers tore matches no key. Safe in a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "platform/compiler.h"

enum {
    MEMO_WORDS = 3,
    MEMO_WAYS = 4,
    MEMO_SET_BITS = 11,
};

struct memo_entry {
    uint64_t check;
    uint64_t value[MEMO_WORDS];
};

struct memo {
    struct memo_entry sets[1 << MEMO_SET_BITS][MEMO_WAYS];
    uint32_t evictions;
};

ALWAYS_INLINE uint64_t memo_scatter(uint64_t key)
{
    return (key + 1) * 0x9e3779b97f4a7c15;
}

/* Folds one more word into a key. */
static inline uint64_t memo_mix(uint64_t key, uint64_t word)
{
    key = memo_scatter(key ^ word);
    return key ^ key >> 29;
}

uint64_t memo_mix_text(uint64_t key, const char *text);

ALWAYS_INLINE bool memo_get(const struct memo *memo, uint64_t key, void *value, size_t bytes)
{
    uint64_t scattered = memo_scatter(key);
    const struct memo_entry *entry = memo->sets[scattered >> (64 - MEMO_SET_BITS)];

    for (unsigned way = 0; way < MEMO_WAYS; way++, entry++) {
        uint64_t words[MEMO_WORDS] = {
            __atomic_load_n(&entry->value[0], __ATOMIC_RELAXED),
            __atomic_load_n(&entry->value[1], __ATOMIC_RELAXED),
            __atomic_load_n(&entry->value[2], __ATOMIC_RELAXED),
        };
        uint64_t check = __atomic_load_n(&entry->check, __ATOMIC_ACQUIRE);

        if ((check ^ words[0] ^ words[1] ^ words[2]) == scattered) {
            memcpy(value, words, bytes);
            return true;
        }
    }
    return false;
}

void memo_put(struct memo *memo, uint64_t key, const void *value, size_t bytes);
