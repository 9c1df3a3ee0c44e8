#include "python/peek.h"

static bool probe(struct peek *peek, uintptr_t address)
{
    uintptr_t *slot = peek_slot(peek, address), last = address | (SMALLEST_PAGE - 1);

    if (*slot != last && !page_is_readable(page_floor(address)))
        return false;
    *slot = last;
    return true;
}

bool peek_slowly(struct peek *peek, void *to, uintptr_t address, size_t bytes)
{
    if (peek->wary)
        return memory_read(to, address, bytes);
    if (!probe(peek, address) || !probe(peek, address + bytes - 1))
        return false;
    memory_copy_probed(to, address, bytes);
    return true;
}
