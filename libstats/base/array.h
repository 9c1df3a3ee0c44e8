/* Arrays on the heap that grow at their end, and their order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Makes room for one item after the first `count`. `array` is the address of the pointer to them,
 * which starts as NULL. The room doubles at each power of two, so no capacity need be kept. False
 * if memory ran out; the array is then as it was.
 */
bool array_grow(void *array, size_t count, size_t item_bytes);

/* For the comparisons of qsort() and bsearch(). */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}
