#include "outside/python_memory.h"

#include "outside/subject.h"

static const uint8_t *page_at(struct cpython_memory *memory, uint64_t address)
{
    uint64_t last = address | (COPIED_PAGE_BYTES - 1);
    size_t slot = address / COPIED_PAGE_BYTES % COPIED_PAGES;

    if (memory->addresses[slot] != last) {
        size_t bytes = subject_read(memory->subject, last - (COPIED_PAGE_BYTES - 1),
                                    memory->pages[slot], COPIED_PAGE_BYTES);

        memory->addresses[slot] = bytes == COPIED_PAGE_BYTES ? last : 0;
    }
    return memory->addresses[slot] ? memory->pages[slot] : NULL;
}

size_t cpython_memory_copy(struct cpython_memory *memory, void *to, uintptr_t address, size_t bytes)
{
    size_t done = 0;

    for (const uint8_t *page; done < bytes && (page = page_at(memory, address + done));) {
        size_t at = (address + done) % COPIED_PAGE_BYTES, in_page = COPIED_PAGE_BYTES - at;
        size_t piece = in_page < bytes - done ? in_page : bytes - done;

        memcpy((uint8_t *)to + done, page + at, piece);
        done += piece;
    }
    return done;
}
