#include "platform/next.h"

#include "platform/loaded.h"

void *next_lookup(const char *name)
{
    const struct link_map *object = loaded_agent();
    void *function = 0;

    while (!function && object && (object = object->l_next))
        function = loaded_symbol(object, name);
    return function;
}
