/*
 * Mapped files and anonymous memory. The loader and libc map theirs without these wrappers, so only
 * the program's own are listed. An allocator may call here under its lock, long before the agent
 * starts.
 */
#include <stdarg.h>
#include <sys/mman.h>

#include "async/watch.h"
#include "calls/readable.h"
#include "calls/state.h"
#include "memory/regions.h"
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

void *map_finish(struct region_call call, void *result, int protection, int flags, int fd,
                 off_t offset)
{
    if (result == MAP_FAILED)
        return result;
    call.start = (uintptr_t)result;
    regions_mapped(call, protection, flags);
    if (!(flags & MAP_ANONYMOUS) && agent_active()) {
        async_mapped(result, fd, offset);
        note_mapping(result, fd, call.length, protection, flags);
    }
    return result;
}

void *remap_finish(struct region_call call, void *result, size_t new_length)
{
    if (result != MAP_FAILED)
        regions_remapped(call, (uintptr_t)result, new_length);
    return result;
}

int unmap_finish(struct region_call call, int result)
{
    if (result == 0)
        regions_unmapped(call);
    return result;
}

int protect_finish(struct region_call call, int result, int protection)
{
    if (result == 0)
        regions_protected(call, protection);
    return result;
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    struct region_call call = REGION_CALL(address, length);

    map_begin(address, length, flags);
    return map_finish(call, NEXT(mmap)(address, length, protection, flags, fd, offset), protection,
                      flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    struct region_call call = REGION_CALL(address, length);

    map_begin(address, length, flags);
    return map_finish(call, NEXT(mmap64)(address, length, protection, flags, fd, offset),
                      protection, flags, fd, offset);
}

EXPORT void *mremap(void *address, size_t length, size_t new_length, int flags, ...)
{
    struct region_call call = REGION_CALL(address, length);
    va_list rest;

    va_start(rest, flags);

    void *new_address = va_arg(rest, void *);

    va_end(rest);
    return remap_finish(call, NEXT(mremap)(address, length, new_length, flags, new_address),
                        new_length);
}

EXPORT int munmap(void *address, size_t length)
{
    struct region_call call = REGION_CALL(address, length);

    unmap_begin(address, length);
    return unmap_finish(call, NEXT(munmap)(address, length));
}

EXPORT int mprotect(void *address, size_t length, int protection)
{
    struct region_call call = REGION_CALL(address, length);

    if (!(protection & PROT_READ))
        paths_forget_pages();
    return protect_finish(call, NEXT(mprotect)(address, length, protection), protection);
}
