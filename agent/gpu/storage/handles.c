/* Registrations, and what a registered file allows. */
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "calls/call.h"
#include "gpu/library.h"
#include "gpu/lock.h"
#include "gpu/map.h"
#include "gpu/records.h"
#include "gpu/storage/request.h"
#include "platform/kernel.h"
#include "publish/scratch.h"

enum {
    /* Since Linux 6.1, and so not in every kernel's headers: two words of statx(). */
    STATX_ALIGNMENTS = 0x2000,
    MEMORY_ALIGNMENT_WORD = 38,
    OFFSET_ALIGNMENT_WORD = 39,
};

struct handle {
    struct handle_traits traits;
    struct handle *next_spare;
};

static struct {
    struct map open;
    struct handle *spare;
    struct rprof_gpu_library *libraries[RPROF_GPU_LIBRARY_IDS];
    const void *claimed[RPROF_GPU_LIBRARY_IDS];
} handles;

static const struct handle_traits no_traits = {-1, RPROF_ALIGNMENT, RPROF_ALIGNMENT, true, true};

struct rprof_gpu_library *library_record(enum rprof_gpu_library_id library)
{
    struct rprof_gpu_library record = {.library = library};

    if (!handles.libraries[library])
        handles.libraries[library] =
            gpu_publish(RPROF_GPU_LIBRARIES, &record, sizeof(record), NEED_SUMMARY);
    return handles.libraries[library];
}

void count_unfinished(enum rprof_gpu_library_id library, int change)
{
    struct rprof_gpu_library *record = library_record(library);

    if (record)
        rprof_store(&record->unfinished, record->unfinished + change);
}

/* hipFile names the two that it takes. cuFile takes many, but none of these. */
static bool file_system_fits(enum rprof_gpu_library_id library, uint32_t type)
{
    if (library == RPROF_HIPFILE)
        return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC;
    return type != TMPFS_MAGIC && type != RAMFS_MAGIC && type != OVERLAYFS_SUPER_MAGIC &&
           type != BTRFS_SUPER_MAGIC;
}

static struct handle_traits examine(enum rprof_gpu_library_id library, int fd)
{
    struct handle_traits traits = no_traits;
    struct statfs file_system = {0};
    struct stat status = {0};
    uint32_t extended[64] = {0};

    kernel(SYS_fstat, fd, &status);
    kernel(SYS_fstatfs, fd, &file_system);
    traits.fd = fd;
    traits.direct = kernel(SYS_fcntl, fd, F_GETFL) & O_DIRECT;
    traits.file_system_fits =
        S_ISBLK(status.st_mode) || file_system_fits(library, file_system.f_type);
    if (library == RPROF_HIPFILE &&
        !kernel(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_ALIGNMENTS, extended) &&
        extended[MEMORY_ALIGNMENT_WORD] && extended[OFFSET_ALIGNMENT_WORD]) {
        traits.memory_alignment = extended[MEMORY_ALIGNMENT_WORD];
        traits.offset_alignment = extended[OFFSET_ALIGNMENT_WORD];
    }
    return traits;
}

static void remember(const void *key, struct handle_traits traits)
{
    struct map_entry *entry = map_insert(&handles.open, (uintptr_t)key);

    if (entry && !entry->object) {
        struct handle *handle = handles.spare ? handles.spare : scratch_take(sizeof(*handle));

        handles.spare = handle ? handle->next_spare : NULL;
        entry->object = handle;
    }
    if (entry && entry->object)
        *(struct handle *)entry->object = (struct handle){traits};
}

struct handle_traits handle_traits(const void *handle)
{
    struct map_entry *entry = map_find(&handles.open, (uintptr_t)handle);

    return entry && entry->object ? ((struct handle *)entry->object)->traits : no_traits;
}

/* The library's own pread and pwrite, on whichever thread, are the fallback of a request. */
static void claim_code(enum rprof_gpu_library_id id, const void *code)
{
    if (__atomic_exchange_n(&handles.claimed[id], code, __ATOMIC_RELAXED) == code)
        return;

    struct library library = library_around(code);

    /* In a program that has the library linked in, other code has the same range. */
    if (library.object && *library.object->l_name)
        io_claim_code(library.start, library.end);
}

struct file_status storage_register_handle(enum rprof_gpu_library_id library,
                                           register_handle_call *real, void **handle,
                                           struct file_description *file)
{
    struct file_status status = real ? real(handle, file) : NO_LIBRARY;

    if (status.error || !gpu_enter())
        return status;

    struct rprof_gpu_library *record = library_record(library);

    if (record)
        rprof_add(&record->handles, 1);
    remember(*handle, file->type == FILE_HANDLE_IS_FD ? examine(library, file->fd) : no_traits);
    gpu_leave();
    claim_code(library, real);
    return status;
}

void storage_deregister_handle(release_call *real, void *handle)
{
    if (gpu_enter()) {
        struct handle *closed = map_remove(&handles.open, (uintptr_t)handle).object;

        if (closed) {
            closed->next_spare = handles.spare;
            handles.spare = closed;
        }
        gpu_leave();
    }
    if (real)
        real(handle);
}

struct file_status storage_register_buffer(enum rprof_gpu_library_id library,
                                           register_buffer_call *real, const void *base,
                                           size_t bytes, int flags)
{
    struct file_status status = real ? real(base, bytes, flags) : NO_LIBRARY;

    if (status.error || !gpu_enter())
        return status;

    struct rprof_gpu_library *record = library_record(library);

    if (record) {
        rprof_add(&record->buffers, 1);
        rprof_add(&record->buffer_bytes, bytes);
    }
    gpu_leave();
    return status;
}

void handles_forget(void)
{
    memset(&handles, 0, sizeof(handles));
}
