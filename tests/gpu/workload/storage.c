/* Direct storage, through either library. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "../stand_ins/direct_storage.h"
#include "workload.h"

enum {
    BUFFER_BYTES = 4 << 20,
    MAX_REQUESTS = 256,
};

static const struct library {
    register_handle_function *register_handle;
    release_function *deregister_handle;
    register_buffer_function *register_buffer;
    transfer_function *transfer[2];
    enqueue_function *enqueue[2];
    set_up_function *set_up;
    submit_function *submit;
    reap_function *reap;
    release_function *destroy;
    synchronize_function *synchronize;
} hipfile = {hipFileHandleRegister,
             hipFileHandleDeregister,
             hipFileBufRegister,
             {hipFileRead, hipFileWrite},
             {hipFileReadAsync, hipFileWriteAsync},
             hipFileBatchIOSetUp,
             hipFileBatchIOSubmit,
             hipFileBatchIOGetStatus,
             hipFileBatchIODestroy,
             hipStreamSynchronize},
  cufile = {cuFileHandleRegister,
            cuFileHandleDeregister,
            cuFileBufRegister,
            {cuFileRead, cuFileWrite},
            {cuFileReadAsync, cuFileWriteAsync},
            cuFileBatchIOSetUp,
            cuFileBatchIOSubmit,
            cuFileBatchIOGetStatus,
            cuFileBatchIODestroy,
            cuStreamSynchronize};

static const struct library *library;
static void *handle, *buffer;

/* library hipFile|cuFile [host]: chooses one, and registers a buffer. */
static void choose(void)
{
    library = is(next_word(), "hipFile") ? &hipfile : &cufile;
    buffer = allocate(is(next_word(), "host") ? &cpu : gpu, BUFFER_BYTES);
    CHECK(library->register_buffer(buffer, BUFFER_BYTES, 0).error);
    check(library->register_buffer(NULL, 0, 0).error, "no buffer is refused");
}

/* open PATH direct|buffered|read_only */
static void open_file(void)
{
    const char *path = next_word(), *mode = next_word();
    int flags = is(mode, "direct") ? O_RDWR | O_DIRECT : is(mode, "buffered") ? O_RDWR : O_RDONLY;

    if (handle)
        library->deregister_handle(handle);
    check(library->register_handle(&handle, &(description){1, -1}).error, "no file is refused");
    CHECK(library->register_handle(&handle, &(description){1, open(path, flags)}).error);
}

/* read|write BYTES COUNT [OFFSET]: each request begins where the last one ended. */
static unsigned read_requests(parameters requests[MAX_REQUESTS])
{
    bool writes = is(next_word(), "write");
    size_t bytes = next_number();
    unsigned count = next_number();
    off_t offset = next_number();

    for (unsigned i = 0; i < count; i++, offset += (off_t)bytes)
        requests[i] = (parameters){1, buffer, offset, 0, bytes, handle, writes, &requests[i]};
    return count;
}

static void answer_results(const ssize_t *results, unsigned count)
{
    int64_t bytes = 0, errors = 0;

    for (unsigned i = 0; i < count; i++)
        *(results[i] < 0 ? &errors : &bytes) += results[i] < 0 ? 1 : results[i];
    answer("bytes", bytes);
    answer("errors", errors);
}

static void load_shards(void)
{
    parameters requests[MAX_REQUESTS];
    ssize_t results[MAX_REQUESTS];
    unsigned count = read_requests(requests);

    errno = 0;
    for (unsigned i = 0; i < count; i++)
        results[i] = library->transfer[requests[i].writes](handle, buffer, requests[i].bytes,
                                                           requests[i].file_offset, 0);
    answer("errno", errno);
    answer_results(results, count);
}

/* stream plain|captured REQUESTS... */
static void stream(void)
{
    int capturing = is(next_word(), "captured");
    parameters requests[MAX_REQUESTS];
    ssize_t results[MAX_REQUESTS] = {0};
    unsigned count = read_requests(requests);

    for (parameters *request = requests; request < requests + count; request++) {
        enqueue_function *enqueue = library->enqueue[request->writes];

        CHECK(enqueue(handle, buffer, &request->bytes, &request->file_offset,
                      &request->buffer_offset, &results[request - requests], &capturing)
                  .error);
    }
    CHECK(library->synchronize(&capturing));
    answer_results(results, count);
}

/* batch reaped|unreaped|one_cookie REQUESTS...: with one cookie, the first one is a write. */
static void batch(void)
{
    const char *how = next_word();
    parameters requests[MAX_REQUESTS] = {0};
    ssize_t results[MAX_REQUESTS];
    unsigned count = read_requests(requests), reaped = 0;
    void *id;

    for (unsigned i = 0; is(how, "one_cookie") && i < count; i++) {
        requests[i].cookie = NULL;
        requests[i].writes = i == 0;
    }
    CHECK(library->set_up(&id, count).error);
    check(library->submit(id, count, requests, 1).error, "unknown flags are refused");
    check(library->submit(id, count, NULL, 0).error, "no requests are refused");
    CHECK(library->submit(id, count, requests, 0).error);
    while (!is(how, "unreaped") && reaped < count) {
        event events[3];
        unsigned some = 3;

        CHECK(library->reap(id, 1, &some, events, NULL).error);
        for (unsigned i = 0; i < some; i++)
            results[reaped++] = events[i].result;
    }
    library->destroy(id);
    answer_results(results, reaped);
}

const struct command storage_commands[] = {
    {"library", choose}, {"open", open_file}, {"direct", load_shards},
    {"stream", stream},  {"batch", batch},    {0},
};
