#include "base/array.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_ITEMS = 16,
};

bool array_grow(void *array, size_t count, size_t item_bytes)
{
    void *items;

    memcpy(&items, array, sizeof(items));
    if (items && (count < FIRST_ITEMS || count & (count - 1)))
        return true;
    items = reallocarray(items, count ? 2 * count : FIRST_ITEMS, item_bytes);
    if (items)
        memcpy(array, &items, sizeof(items));
    return items;
}
