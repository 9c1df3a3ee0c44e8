#include "publish/scratch.h"

#include <stdint.h>

#include "platform/kernel.h"

enum {
    LINE_BYTES = 64,
    LARGE_BYTES = 32 * 1024, /* such a block has a mapping to itself */
    ARENA_BYTES = 256 * 1024,
};

struct arena {
    size_t used;
    _Alignas(LINE_BYTES) char bytes[ARENA_BYTES - LINE_BYTES];
};

/*
 * Most processes need no more than this one, which costs no system call.
 * Its section sorts between the small variables and BULK, so it starts in a page that is in use.
 */
static struct arena first_arena __attribute__((section(".bss.arena")));
static struct arena *latest_arena;

void *scratch_take(size_t bytes)
{
    if (bytes >= LARGE_BYTES)
        return kernel_map(bytes);

    bytes = (bytes + LINE_BYTES - 1) & -(size_t)LINE_BYTES;
    for (;;) {
        struct arena *latest = __atomic_load_n(&latest_arena, __ATOMIC_ACQUIRE);
        struct arena *arena = latest ? latest : &first_arena;
        size_t start = __atomic_fetch_add(&arena->used, bytes, __ATOMIC_RELAXED);

        if (start + bytes <= sizeof(arena->bytes))
            return arena->bytes + start;

        struct arena *fresh = kernel_map(sizeof(*fresh));

        if (!fresh)
            return NULL;
        if (!__atomic_compare_exchange_n(&latest_arena, &latest, fresh, false, __ATOMIC_RELEASE,
                                         __ATOMIC_RELAXED))
            kernel_unmap(fresh, sizeof(*fresh));
    }
}

void scratch_discard(void *block, size_t bytes)
{
    if (bytes >= LARGE_BYTES)
        kernel_unmap(block, bytes);
}
