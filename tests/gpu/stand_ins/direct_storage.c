/*
 * A stand-in for hipFile, or with -DCUDA for cuFile, and for the streams of its GPU runtime. It
 * takes the fast path, an ioctl to the pretend driver, for aligned requests on O_DIRECT files, and
 * falls back on pread and pwrite. One thread does all batch and stream requests, in order.
 */
#include "direct_storage.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "../driver/script.h"

#ifdef CUDA
#define API(name) cu##name
#define DIRECT_IO(writes) ((writes) ? NVIDIA_FS_WRITE : NVIDIA_FS_READ)
#else
#define API(name) hip##name
#define DIRECT_IO(writes) KFD_DIRECT_IO
#endif

enum {
    ALIGNMENT = 4096,
    BATCH_SIZE = 256,
};

struct file {
    int fd;
    int driver;
};

struct batch {
    event events[BATCH_SIZE];
    unsigned done;
    unsigned reaped;
};

/* Either a function to call, or a request with one of the two places for its result. */
struct task {
    void (*function)(void *);
    void *data;
    parameters request;
    struct batch *batch;
    ssize_t *result;
};

static int tasks[2]; /* a pipe */

static ssize_t transfer(parameters request)
{
    const struct file *file = request.handle;
    char *buffer = (char *)request.base + request.buffer_offset;

    if (!file || request.file_offset < 0)
        return -INVALID_VALUE;
    if (fcntl(file->fd, F_GETFL) & O_DIRECT && !getenv("STAND_IN_NO_FAST_PATH") &&
        (request.file_offset | request.bytes | (uintptr_t)buffer) % ALIGNMENT == 0) {
        struct direct_io io = {file->fd, request.writes, buffer, request.file_offset,
                               (int64_t)request.bytes};

        if (ioctl(file->driver, DIRECT_IO(request.writes), &io) == 0)
            return io.bytes;
        if (errno != ENODEV)
            return -1;
    }

    int flags = fcntl(file->fd, F_GETFL);

    fcntl(file->fd, F_SETFL, flags & ~O_DIRECT);

    ssize_t moved = request.writes ? pwrite(file->fd, buffer, request.bytes, request.file_offset)
                                   : pread(file->fd, buffer, request.bytes, request.file_offset);

    if (request.writes && moved > 0)
        fdatasync(file->fd);
    fcntl(file->fd, F_SETFL, flags);
    return moved;
}

static void run(const struct task *task)
{
    if (task->function) {
        task->function(task->data);
        return;
    }

    ssize_t result = transfer(task->request);
    struct batch *batch = task->batch;

    if (!batch) {
        *task->result = result;
        return;
    }
    batch->events[batch->done % BATCH_SIZE] =
        (event){task->request.cookie, result < 0 ? STATUS_FAILED : STATUS_COMPLETE,
                result == -1 ? -errno : result};
    __atomic_add_fetch(&batch->done, 1, __ATOMIC_RELEASE);
}

static void *work(void *unused)
{
    for (struct task task; read(tasks[0], &task, sizeof(task)) == sizeof(task);)
        run(&task);
    return unused;
}

static void start_worker(void)
{
    pthread_t thread;

    if (pipe(tasks) || pthread_create(&thread, NULL, work, NULL))
        abort();
}

static status post(struct task task)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;

    pthread_once(&started, start_worker);
    return (status){write(tasks[1], &task, sizeof(task)) == sizeof(task) ? 0 : INVALID_VALUE};
}

status API(FileHandleRegister)(void **handle, description *described)
{
    if (fcntl((int)described->fd, F_GETFL) < 0)
        return (status){INVALID_VALUE};

    struct file *file = malloc(sizeof(*file));

    *file = (struct file){(int)described->fd, open("/dev/full", O_RDONLY)};
    *handle = file;
    return (status){0};
}

void API(FileHandleDeregister)(void *handle)
{
    close(((struct file *)handle)->driver);
    free(handle);
}

status API(FileBufRegister)(const void *base, size_t bytes, int flags)
{
    return (status){base && bytes && !flags ? 0 : INVALID_VALUE};
}

ssize_t API(FileRead)(void *handle, void *base, size_t bytes, off_t file_offset,
                      off_t buffer_offset)
{
    return transfer((parameters){1, base, file_offset, buffer_offset, bytes, handle, false});
}

ssize_t API(FileWrite)(void *handle, void *base, size_t bytes, off_t file_offset,
                       off_t buffer_offset)
{
    return transfer((parameters){1, base, file_offset, buffer_offset, bytes, handle, true});
}

static status enqueue(parameters request, ssize_t *result, const int *capturing)
{
    if (!request.handle)
        return (status){INVALID_VALUE};
    return *capturing ? (status){0} : post((struct task){.request = request, .result = result});
}

status API(FileReadAsync)(void *handle, void *base, size_t *bytes, off_t *file_offset,
                          off_t *buffer_offset, ssize_t *result, void *stream)
{
    return enqueue((parameters){1, base, *file_offset, *buffer_offset, *bytes, handle, false},
                   result, stream);
}

status API(FileWriteAsync)(void *handle, void *base, size_t *bytes, off_t *file_offset,
                           off_t *buffer_offset, ssize_t *result, void *stream)
{
    return enqueue((parameters){1, base, *file_offset, *buffer_offset, *bytes, handle, true},
                   result, stream);
}

status API(FileBatchIOSetUp)(void **batch, unsigned most)
{
    *batch = calloc(1, sizeof(struct batch));
    return (status){most <= BATCH_SIZE ? 0 : INVALID_VALUE};
}

status API(FileBatchIOSubmit)(void *batch, unsigned count, parameters *requests, unsigned flags)
{
    if (flags || !requests)
        return (status){INVALID_VALUE};
    for (unsigned i = 0; i < count; i++)
        post((struct task){.request = requests[i], .batch = batch});
    return (status){0};
}

status API(FileBatchIOGetStatus)(void *handle, unsigned least, unsigned *count, event *events,
                                 struct timespec *timeout)
{
    struct batch *batch = handle;
    unsigned ready;

    (void)timeout;
    while ((ready = __atomic_load_n(&batch->done, __ATOMIC_ACQUIRE) - batch->reaped) < least)
        usleep(100);
    *count = ready < *count ? ready : *count;
    for (unsigned i = 0; i < *count; i++)
        events[i] = batch->events[batch->reaped++ % BATCH_SIZE];
    return (status){0};
}

void API(FileBatchIODestroy)(void *batch)
{
    API(StreamSynchronize)(NULL);
    free(batch);
}

int API(StreamIsCapturing)(void *stream, int *capturing)
{
    *capturing = *(int *)stream;
    return 0;
}

int API(LaunchHostFunc)(void *stream, void (*function)(void *), void *data)
{
    (void)stream;
    return post((struct task){function, data}).error;
}

static void wake(void *semaphore)
{
    sem_post(semaphore);
}

int API(StreamSynchronize)(void *stream)
{
    sem_t reached;

    sem_init(&reached, 0, 0);
    API(LaunchHostFunc)(stream, wake, &reached);
    return sem_wait(&reached);
}
