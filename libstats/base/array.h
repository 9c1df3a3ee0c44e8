/* Arrays on the heap that grow at their end, and their order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARRAY_FIRST_ITEMS = 16,
};

/*
 * Makes room for one item after the first `count`. `array` is the address of the pointer to them,
 * which starts as NULL. The room doubles at each power of two, so no capacity need be kept. False
 * if memory ran out; the array is then as it was.
 */
static inline bool array_grow(void *array, size_t count, size_t item_bytes)
{
    void *items;

    memcpy(&items, array, sizeof(items));
    if (items && (count < ARRAY_FIRST_ITEMS || count & (count - 1)))
        return true;
    items = reallocarray(items, count ? 2 * count : ARRAY_FIRST_ITEMS, item_bytes);
    if (items)
        memcpy(array, &items, sizeof(items));
    return items;
}

/* For the comparisons of qsort() and bsearch(). */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
