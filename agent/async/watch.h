/*
 * What the other probes tell the observer of rings. All of it needs agent_active() and no held
 * writer, keeps errno, and is safe in a signal handler. With no queue, it costs one load.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "platform/compiler.h"

extern INTERNAL bool rings_exist;

void rings_mapped(void *address, int fd, int64_t offset);
void rings_unmapping(void *address, size_t length);
void rings_closing(unsigned first, unsigned last);

/* After mmap of a descriptor has succeeded. */
ALWAYS_INLINE void async_mapped(void *address, int fd, int64_t offset)
{
    if (unlikely(__atomic_load_n(&rings_exist, __ATOMIC_RELAXED)))
        rings_mapped(address, fd, offset);
}

/* Before munmap, or mmap with MAP_FIXED. */
ALWAYS_INLINE void async_unmapping(void *address, size_t length)
{
    if (unlikely(__atomic_load_n(&rings_exist, __ATOMIC_RELAXED)))
        rings_unmapping(address, length);
}

/* Before descriptors are closed, or replaced as by dup2. */
ALWAYS_INLINE void async_closing(unsigned first, unsigned last)
{
    if (unlikely(__atomic_load_n(&rings_exist, __ATOMIC_RELAXED)))
        rings_closing(first, last);
}

void async_process_starts(bool forked);
void async_image_ends(void);

/* Before any kind of fork. Asks agent_active() itself. */
void async_forking(void);

/* At each tick of the timer: looks at queues that no wrapped call has touched. */
void async_tick(ucontext_t *context);
