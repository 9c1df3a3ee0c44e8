/* Registrations of files and buffers. */
#include <string.h>

#include "calls/call.h"
#include "gpu/library.h"
#include "gpu/lock.h"
#include "gpu/map.h"
#include "gpu/records.h"
#include "gpu/storage/request.h"
#include "publish/scratch.h"
#include "thread/thread.h"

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

static __thread uint32_t cufile_registrations;
static bool hipfile_forwards;

bool library_forwards(enum rprof_gpu_library_id library)
{
    return library == RPROF_HIPFILE && rprof_load(&hipfile_forwards);
}

/* Every request needs a registration first, so this is where forwarding shows. */
static bool was_forwarded(enum rprof_gpu_library_id library, uint32_t registrations_before)
{
    if (library == RPROF_CUFILE)
        cufile_registrations++;
    else if (cufile_registrations != registrations_before)
        rprof_store(&hipfile_forwards, true);
    return library_forwards(library);
}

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

    return entry && entry->object ? ((struct handle *)entry->object)->traits : NO_TRAITS;
}

/* The library's own reads, writes and queues, on whichever thread, carry out its requests. */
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
    uint32_t before = cufile_registrations;
    struct file_status status = real ? real(handle, file) : NO_LIBRARY;

    if (was_forwarded(library, before) || status.error || !agent_active())
        return status;

    struct handle_traits traits =
        file->type == FILE_HANDLE_IS_FD ? traits_examine(library, real, file->fd) : NO_TRAITS;

    if (!gpu_enter())
        return status;

    struct rprof_gpu_library *record = library_record(library);

    if (record)
        rprof_add(&record->handles, 1);
    remember(*handle, traits);
    gpu_leave();
    claim_code(library, real);
    return status;
}

/* A batch's queue may be made before any file is registered. */
struct file_status storage_set_up_batch(set_up_call *real, void **batch, unsigned most)
{
    if (!real)
        return NO_LIBRARY;
    if (agent_active())
        claim_code(RPROF_CUFILE, real);
    return real(batch, most);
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
    uint32_t before = cufile_registrations;
    struct file_status status = real ? real(base, bytes, flags) : NO_LIBRARY;

    if (was_forwarded(library, before) || status.error || !gpu_enter())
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
