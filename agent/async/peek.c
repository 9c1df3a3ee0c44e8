#include "async/peek.h"

#include <sys/uio.h>

BULK uintptr_t peek_pages[PEEK_REMEMBERED_PAGES];

bool peek_readable_slowly(const void *address, size_t bytes)
{
    uintptr_t first = (uintptr_t)address, last = first + bytes - 1;

    if (last < first)
        return bytes == 0;
    for (uintptr_t page = first >> PEEK_PAGE_SHIFT; page <= last >> PEEK_PAGE_SHIFT; page++) {
        uintptr_t *remembered = &peek_pages[page % PEEK_REMEMBERED_PAGES];

        if (rprof_load(remembered) == page + 1)
            continue;
        if (!page_is_readable(page << PEEK_PAGE_SHIFT))
            return false;
        rprof_store(remembered, page + 1);
    }
    return true;
}

void peek_forget(const void *address, size_t bytes)
{
    uintptr_t first = (uintptr_t)address >> PEEK_PAGE_SHIFT;
    size_t pages = (bytes >> PEEK_PAGE_SHIFT) + 1;

    for (size_t i = 0; i < pages && i < PEEK_REMEMBERED_PAGES; i++) {
        uintptr_t *remembered = &peek_pages[(first + i) % PEEK_REMEMBERED_PAGES];

        if (rprof_load(remembered) - 1 - first < pages)
            rprof_store(remembered, 0);
    }
}

uint64_t peek_vector_bytes(uint64_t address, uint64_t count)
{
    const struct iovec *vector = (const struct iovec *)address;
    uint64_t bytes = 0;

    if (count > UIO_MAXIOV || !peek_readable(vector, count * sizeof(*vector)))
        return 0;
    for (uint64_t i = 0; i < count; i++)
        bytes += vector[i].iov_len;
    return bytes;
}
