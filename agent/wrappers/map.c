/*
 * Mapped files. The loader and libc map theirs without these wrappers, so only the program's own
 * are listed. An allocator may call here under its lock, long before the agent starts.
 */
#include <sys/mman.h>

#include "async/watch.h"
#include "calls/readable.h"
#include "calls/state.h"
#include "platform/clock.h"
#include "platform/next.h"
#include "sampling/mappings.h"
#include "wrappers/operations.h"

static void note_mapping(void *address, int fd, size_t length, int protection, int flags)
{
    struct descriptor *entry = descriptor_find(fd);
    uint64_t now_ns = clock_now();

    if (entry && (!entry->inode || now_ns >= this_io.verify_due_ns))
        entry = descriptor_verify(entry, now_ns);
    if (entry && entry->file && kind_is_storage(entry->kind))
        mappings_add(entry->file, (uintptr_t)address, length,
                     protection & (PROT_READ | PROT_WRITE | PROT_EXEC),
                     (flags & MAP_TYPE) != MAP_PRIVATE);
}

void unmap_begin(void *address, size_t length)
{
    paths_forget_pages();
    /* Asked in this order, an allocator's calls never start the agent. */
    if (unlikely(rprof_load(&rings_exist)) && agent_active())
        async_unmapping(address, length);
    if (mappings_overlap((uintptr_t)address, length) && agent_active())
        mappings_remove((uintptr_t)address, length);
}

void map_begin(void *address, size_t length, int flags)
{
    if (flags & MAP_FIXED)
        unmap_begin(address, length);
}

void *map_finish(void *result, size_t length, int protection, int flags, int fd, off_t offset)
{
    if (result != MAP_FAILED && !(flags & MAP_ANONYMOUS) && agent_active()) {
        async_mapped(result, fd, offset);
        note_mapping(result, fd, length, protection, flags);
    }
    return result;
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    map_begin(address, length, flags);
    return map_finish(NEXT(mmap)(address, length, protection, flags, fd, offset), length,
                      protection, flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    map_begin(address, length, flags);
    return map_finish(NEXT(mmap64)(address, length, protection, flags, fd, offset), length,
                      protection, flags, fd, offset);
}

EXPORT int munmap(void *address, size_t length)
{
    unmap_begin(address, length);
    return NEXT(munmap)(address, length);
}

EXPORT int mprotect(void *address, size_t length, int protection)
{
    if (!(protection & PROT_READ))
        paths_forget_pages();
    return NEXT(mprotect)(address, length, protection);
}
