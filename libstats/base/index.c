#include "base/index.h"

#include "base/huge_pages.h"

#include <stdlib.h>

enum {
    FIRST_SLOTS = 16
};

static void place(struct index *index, struct index_slot slot)
{
    uint32_t at = slot.hash & index->mask;

    while (index->slots[at].number)
        at = (at + 1) & index->mask;
    index->slots[at] = slot;
    index->count++;
}

static bool grow(struct index *index)
{
    uint32_t mask = index->slots ? index->mask * 2 + 1 : FIRST_SLOTS - 1;
    struct index larger = {calloc((size_t)mask + 1, sizeof *larger.slots), mask, 0};

    if (!larger.slots)
        return false;
    prefer_huge_pages(larger.slots, ((size_t)mask + 1) * sizeof *larger.slots);
    for (size_t i = 0; index->slots && i <= index->mask; i++)
        if (index->slots[i].number)
            place(&larger, index->slots[i]);
    free(index->slots);
    *index = larger;
    return true;
}

bool index_add(struct index *index, uint32_t hash, uint32_t number)
{
    if (index->count >= index->mask / 2 && !grow(index))
        return false;
    place(index, (struct index_slot){hash, number});
    return true;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
