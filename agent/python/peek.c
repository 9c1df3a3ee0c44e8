#include "python/peek.h"

static bool probe(struct peek *peek, uintptr_t address)
{
    uintptr_t *slot = peek_slot(peek, address), mark = peek_mark(peek, address);

    if (*slot != mark && !page_is_readable(address))
        return false;
    *slot = mark;
    return true;
}

static bool is_familiar(struct peek *peek, uintptr_t address)
{
    return page_floor(*peek_slot(peek, address)) == page_floor(address);
}

void peek_note(struct peek *peek, uintptr_t address, size_t bytes)
{
    if (!is_familiar(peek, address))
        *peek_slot(peek, address) = page_floor(address);
    if (!is_familiar(peek, address + bytes - 1))
        *peek_slot(peek, address + bytes - 1) = page_floor(address + bytes - 1);
}

bool peek_slowly(struct peek *peek, void *to, uintptr_t address, size_t bytes)
{
    uintptr_t last = address + bytes - 1;

    if (peek->wary && !(is_familiar(peek, address) && is_familiar(peek, last)))
        return memory_read(to, address, bytes);
    if (!probe(peek, address) || !probe(peek, last))
        return false;
    memory_copy_probed(to, address, bytes);
    return true;
}
