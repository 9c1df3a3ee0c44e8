/* The files that a ring knows by slot: registered ones, and direct descriptors. */
#include <string.h>

#include "async/ring.h"
#include "platform/kernel.h"
#include "publish/files.h"
#include "publish/gaps.h"

static struct gap unknown_gap = {
    .id = "ring-unknown-file",
    .message = "io_uring requests named a registered file that was put there unseen, by another "
               "ring, the parent process or the kernel's choice of slot; they are counted under "
               "[registered file]",
};

void ring_files_register(struct ring *ring, const int *fds, uint32_t count)
{
    if (count > ring->file_capacity) {
        if (ring->files)
            kernel_unmap(ring->files, ring->file_capacity * sizeof(*ring->files));
        ring->files = kernel_map(count * sizeof(*ring->files));
        ring->file_capacity = ring->files ? count : 0;
    } else if (count) {
        memset(ring->files, 0, count * sizeof(*ring->files));
    }
    ring->file_count = ring->files ? count : 0;
    if (fds)
        ring_files_update(ring, 0, fds, count);
}

void ring_files_update(struct ring *ring, uint32_t first, const int *fds, uint32_t count)
{
    for (uint32_t i = 0; i < count && (uint64_t)first + i < ring->file_count; i++) {
        struct request opened = {0};

        if (fds[i] >= 0)
            request_on_descriptor(&opened, fds[i]);
        if (fds[i] != URING_SLOT_UNCHANGED)
            ring_files_set(ring, first + i, opened.file, opened.kind);
    }
}

void ring_files_set(struct ring *ring, uint32_t slot, rprof_ref file, enum rprof_kind kind)
{
    if (slot < ring->file_count)
        ring->files[slot] = (struct registered_file){.file = file, .kind = kind};
}

bool ring_files_has(const struct ring *ring, uint32_t slot)
{
    return slot < ring->file_count && ring->files[slot].kind != RPROF_KIND_UNKNOWN;
}

static COLD rprof_ref nameless_file(enum rprof_kind kind)
{
    const char *name = kind == RPROF_KIND_SOCKET ? "[socket]" : "[registered file]";
    struct writer *writer = agent_writer();
    rprof_ref file = 0;

    if (writer) {
        file = file_named(writer, name, strlen(name), kind);
        writer_leave(writer);
    }
    if (kind != RPROF_KIND_SOCKET)
        gap_add(&unknown_gap, 1);
    return file;
}

uint64_t *request_on_slot(struct request *request, struct ring *ring, uint32_t slot)
{
    static struct registered_file none;
    struct registered_file *entry = likely(slot < ring->file_count) ? &ring->files[slot] : &none;

    request->kind = entry->kind;
    request->file = likely(entry->file) ? entry->file : nameless_file(entry->kind);
    if (unlikely(entry->kind == RPROF_KIND_SOCKET))
        entry->file = request->file;
    return &entry->end;
}
