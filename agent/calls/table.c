#include "calls/table.h"

#include <limits.h>
#include <string.h>

#include "platform/kernel.h"

enum {
    SHARED_CURSORS = 128,
};

struct shared_cursor {
    struct cursor cursor;
    uint32_t users;
};

_Static_assert(sizeof(struct descriptor) == 256, "no two entries should share a cache line");

uint32_t descriptor_generation = 1;
BULK struct descriptor *descriptor_blocks[DESCRIPTOR_LIMIT / DESCRIPTOR_BLOCK];

static BULK struct descriptor first_block[DESCRIPTOR_BLOCK] __attribute__((aligned(64)));
static BULK struct shared_cursor shared_cursors[SHARED_CURSORS];
static unsigned end_of_table;

static COLD struct descriptor *add_block(int fd)
{
    if ((unsigned)fd >= DESCRIPTOR_LIMIT)
        return NULL;

    struct descriptor *block =
        fd < DESCRIPTOR_BLOCK ? first_block : kernel_map(sizeof(first_block));
    struct descriptor *present = NULL;

    if (block &&
        !__atomic_compare_exchange_n(&descriptor_blocks[fd / DESCRIPTOR_BLOCK], &present, block,
                                     false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) &&
        block != first_block)
        kernel_unmap(block, sizeof(first_block));
    return descriptor_entry(fd);
}

static void release(struct descriptor *entry)
{
    rprof_store(&entry->generation, 0);
    if (likely(rprof_load(&entry->cursor) == &entry->own_cursor))
        return;

    struct cursor *cursor =
        __atomic_exchange_n(&entry->cursor, &entry->own_cursor, __ATOMIC_RELAXED);

    if (cursor && cursor != &entry->own_cursor)
        __atomic_fetch_sub(&((struct shared_cursor *)cursor)->users, 1, __ATOMIC_RELEASE);
}

unsigned table_end(void)
{
    return rprof_load(&end_of_table);
}

struct descriptor *table_take(int fd)
{
    struct descriptor *entry = descriptor_entry(fd);

    if (!entry && !(entry = add_block(fd)))
        return NULL;
    for (unsigned end = table_end(); end <= (unsigned)fd; end = table_end())
        __atomic_compare_exchange_n(&end_of_table, &end, fd + 1, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    release(entry);
    entry->fd = fd;
    entry->checked_ns = 0;
    entry->used_unchecked = false;
    return entry;
}

void table_keep_path(struct descriptor *entry, const char *path, size_t length)
{
    if (length >= DESCRIPTOR_SHORT_PATH && !entry->long_path)
        entry->long_path = kernel_map(PATH_MAX);

    char *kept = (char *)descriptor_path(entry, length);

    if (kept) {
        memmove(kept, path, length);
        kept[length] = '\0';
    }
    entry->path_length = kept ? (uint32_t)length : 0;
}

void table_publish(struct descriptor *entry)
{
    rprof_release(&entry->generation, descriptor_generation);
}

void descriptor_forget(int fd)
{
    struct descriptor *entry = descriptor_entry(fd);
    uint32_t serial = entry ? rprof_load(&entry->serial) : 0;

    if (!entry || (!entry->generation && !(serial & 1)))
        return;
    release(entry);
    __atomic_compare_exchange_n(&entry->serial, &serial, (serial | 1) + 1, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
}

void descriptor_replacing(int fd)
{
    struct descriptor *entry = (unsigned)fd < table_end() ? descriptor_entry(fd) : NULL;

    if (entry)
        __atomic_fetch_or(&entry->serial, 1, __ATOMIC_SEQ_CST);
}

void descriptors_closing(unsigned first, unsigned last)
{
    for (unsigned fd = first, end = table_end(); fd <= last && fd < end; fd++) {
        struct descriptor *entry = descriptor_entry((int)fd);

        if (entry && entry->generation) {
            descriptor_replacing((int)fd);
            release(entry);
        }
    }
}

/* An even serial means that the number has been given out again, and its entry is the new one. */
void descriptors_changed(unsigned first, unsigned last)
{
    for (unsigned fd = first, end = table_end(); fd <= last && fd < end; fd++) {
        const struct descriptor *entry = descriptor_entry((int)fd);

        if (entry && rprof_load(&entry->serial) & 1)
            descriptor_forget((int)fd);
    }
}

/* With no shared cursor left, the duplicate goes on from the same place by itself. */
static void share_cursor(struct descriptor *from, struct descriptor *to)
{
    to->own_cursor = *from->cursor;
    if (to->own_cursor.position == OFFSET_UNKNOWN)
        return;
    for (size_t i = 0; i < SHARED_CURSORS && from->cursor == &from->own_cursor; i++) {
        uint32_t unused = 0;

        if (__atomic_compare_exchange_n(&shared_cursors[i].users, &unused, 1, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            shared_cursors[i].cursor = from->own_cursor;
            rprof_store(&from->cursor, &shared_cursors[i].cursor);
        }
    }

    struct cursor *cursor = rprof_load(&from->cursor);

    if (cursor != &from->own_cursor) {
        rprof_add_shared(&((struct shared_cursor *)cursor)->users, 1);
        to->cursor = cursor;
    }
}

void descriptor_duplicated(int from, int to)
{
    if (from == to)
        return;

    /* One that was inherited through fork has a path to pass on; any other can wait. */
    struct descriptor *source = descriptor_entry(from);

    source = source && source->generation ? descriptor_find(from) : NULL;
    descriptor_forget(to);

    struct descriptor *entry = source ? table_take(to) : NULL;

    if (!entry)
        return;

    size_t length = source->path_length;

    entry->file = source->file;
    entry->kind = source->kind;
    entry->flags = source->flags;
    entry->socket = source->socket;
    entry->device = source->device;
    entry->inode = source->inode;
    table_keep_path(entry, descriptor_path(source, length), length);
    share_cursor(source, entry);
    table_publish(entry);
}
