/* Batches. A request ends when the program is handed its event. */
#include <errno.h>

#include "calls/call.h"
#include "gpu/lock.h"
#include "gpu/map.h"
#include "gpu/storage/request.h"
#include "platform/memory.h"
#include "publish/files.h"
#include "publish/gaps.h"
#include "publish/scratch.h"

enum {
    READ_AT_ONCE = 16,
    BATCH_LIMIT = 1 << 14, /* far more than either library accepts */
};

struct pending {
    struct pending *next; /* in its batch, the oldest first; or among the spare ones */
    const void *cookie;
    const void *submission; /* tells the call that added it from the others now in progress */
    struct storage_request request;
};

static struct map batches; /* to their first pending requests */
static struct pending *spare;

static struct gap same_cookie = {
    "gpu-direct-cookie",
    "Requests of one hipFile or cuFile batch had the same cookie, so their results were matched in "
    "order, and their split by file and direction is an estimate. Give each a cookie of its own.",
};

static void add(void *batch, struct pending pending)
{
    struct map_entry *entry = map_insert(&batches, (uintptr_t)batch);
    struct pending *added = !entry ? NULL : spare ? spare : scratch_take(sizeof(*added));

    count_unfinished(pending.request.transfer.library, 1);
    if (!added)
        return;

    struct pending **link = (struct pending **)&entry->object;

    while (*link)
        link = &(*link)->next;
    spare = added->next;
    *added = pending;
    *link = added;
}

static void drop(struct pending **link)
{
    struct pending *dropped = *link;

    *link = dropped->next;
    dropped->next = spare;
    spare = dropped;
}

static struct pending **first_link(void *batch)
{
    static struct pending *none;
    struct map_entry *entry = map_find(&batches, (uintptr_t)batch);

    return entry ? (struct pending **)&entry->object : &none;
}

static void begin(enum rprof_gpu_library_id library, const void *library_code, void *batch,
                  const struct file_request *asked, const void *submission)
{
    struct pending pending = {.cookie = asked->cookie, .submission = submission};
    struct transfer transfer = {
        .library = library,
        .op = asked->opcode == FILE_BATCH_READ ? RPROF_OP_READ : RPROF_OP_WRITE,
        .handle = asked->handle,
        .base = asked->base,
        .bytes = asked->bytes,
        .file_offset = asked->file_offset,
        .buffer_offset = asked->buffer_offset,
    };

    if (request_begin(&pending.request, transfer, library_code) && gpu_enter()) {
        add(batch, pending);
        gpu_leave();
    }
}

/* Takes a submission's requests back if the library refused it. */
static void settle(void *batch, const void *submission, bool refused)
{
    for (struct pending **link = first_link(batch); *link;) {
        struct pending *pending = *link;

        if (pending->submission == submission && refused) {
            count_unfinished(pending->request.transfer.library, -1);
            drop(link);
            continue;
        }
        if (pending->submission == submission)
            pending->submission = NULL;
        link = &pending->next;
    }
}

/* The requests are noted first, since another thread may reap them before the call returns. */
struct file_status storage_submit(enum rprof_gpu_library_id library, submit_call *real, void *batch,
                                  unsigned count, struct file_request *requests, unsigned flags)
{
    struct file_request asked[READ_AT_ONCE];

    if (!real)
        return NO_LIBRARY;
    for (unsigned done = 0, some; done < count && done < BATCH_LIMIT; done += some) {
        some = count - done < READ_AT_ONCE ? count - done : READ_AT_ONCE;
        if (!memory_read(asked, (uintptr_t)(requests + done), some * sizeof(*asked)))
            break;
        for (unsigned i = 0; i < some; i++)
            begin(library, real, batch, &asked[i], asked);
    }

    struct file_status status = real(batch, count, requests, flags);

    if (gpu_enter()) {
        settle(batch, asked, status.error);
        gpu_leave();
    }
    return status;
}

static void mark_if_ambiguous(const struct pending *chosen)
{
    const struct storage_request *request = &chosen->request;

    for (const struct pending *other = chosen->next; other; other = other->next) {
        if (other->cookie == chosen->cookie &&
            (other->request.file != request->file ||
             other->request.transfer.op != request->transfer.op)) {
            file_add_flags(request->file, RPROF_FILE_ESTIMATED);
            file_add_flags(other->request.file, RPROF_FILE_ESTIMATED);
            gap_note(&same_cookie);
        }
    }
}

static bool take(void *batch, const void *cookie, struct storage_request *request)
{
    if (!gpu_enter())
        return false;

    struct pending **link = first_link(batch);

    while (*link && (*link)->cookie != cookie)
        link = &(*link)->next;

    bool found = *link;

    if (found) {
        mark_if_ambiguous(*link);
        *request = (*link)->request;
        drop(link);
    }
    gpu_leave();
    return found;
}

static int error_of(const struct file_event *event)
{
    if (event->result < 0)
        return event->result >= -UINT16_MAX ? (int)-event->result : EIO;
    if (event->status == FILE_EVENT_COMPLETE)
        return 0;
    return event->status == FILE_EVENT_CANCELED ? ECANCELED : EIO;
}

struct file_status storage_reap(enum rprof_gpu_library_id library, reap_call *real, void *batch,
                                unsigned least, unsigned *count, struct file_event *events,
                                struct timespec *timeout, uintptr_t caller)
{
    struct io_call call;

    if (!real)
        return NO_LIBRARY;
    if (library_forwards(library))
        return real(batch, least, count, events, timeout);
    io_call_begin(&call, RPROF_OP_WAIT, RPROF_VIA_GPU_DIRECT_ASYNC, 0, caller);

    struct file_status status = real(batch, least, count, events, timeout);

    if (!io_call_end(&call))
        return status;
    io_count_call(&call, 0);
    for (unsigned i = 0; !status.error && i < *count; i++) {
        struct storage_request request;

        if (events[i].status & (FILE_EVENT_WAITING | FILE_EVENT_PENDING) ||
            !take(batch, events[i].cookie, &request))
            continue;
        request_end(&request, (struct storage_result){.interface = RPROF_VIA_GPU_DIRECT_ASYNC,
                                                      .error = error_of(&events[i]),
                                                      .bytes = events[i].result,
                                                      .end_ns = call.start_ns + call.time_ns});
    }
    return status;
}

/* Requests that were never reaped stay in the count of the unfinished. */
void storage_destroy_batch(release_call *real, void *batch)
{
    if (gpu_enter()) {
        for (struct pending **link = first_link(batch); *link;)
            drop(link);
        map_remove(&batches, (uintptr_t)batch);
        gpu_leave();
    }
    if (real)
        real(batch);
}

void batches_forget(void)
{
    batches = (struct map){0};
    spare = NULL;
}
