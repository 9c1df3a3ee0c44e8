/* The documented ABI of hipFile and cuFile, written apart from the agent's account of it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum {
    INVALID_VALUE = 5022,
    STATUS_COMPLETE = 16,
    STATUS_FAILED = 64,
};

typedef struct {
    int error;
    int driver_error;
} status;

typedef struct {
    int type;
    int64_t fd;
    const void *operations;
} description;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the libraries fix the layout */
typedef struct {
    int mode;
    void *base;
    off_t file_offset;
    off_t buffer_offset;
    size_t bytes;
    void *handle;
    int writes;
    void *cookie;
} parameters;

typedef struct {
    void *cookie;
    int status;
    ssize_t result;
} event;

_Static_assert(sizeof(description) == 24 && sizeof(parameters) == 64 && sizeof(event) == 24, "ABI");

typedef status register_handle_function(void **handle, description *file);
typedef void release_function(void *handle_or_batch);
typedef status register_buffer_function(const void *base, size_t bytes, int flags);
typedef ssize_t transfer_function(void *handle, void *base, size_t bytes, off_t file_offset,
                                  off_t buffer_offset);
typedef status enqueue_function(void *handle, void *base, size_t *bytes, off_t *file_offset,
                                off_t *buffer_offset, ssize_t *result, void *stream);
typedef status set_up_function(void **batch, unsigned most);
typedef status submit_function(void *batch, unsigned count, parameters *requests, unsigned flags);
typedef status reap_function(void *batch, unsigned least, unsigned *count, event *events,
                             struct timespec *timeout);

/* A stream is the address of an int, which is 1 while it is being captured into a graph. */
typedef int is_capturing_function(void *stream, int *capturing);
typedef int launch_function(void *stream, void (*function)(void *), void *data);
typedef int synchronize_function(void *stream);

register_handle_function hipFileHandleRegister, cuFileHandleRegister;
release_function hipFileHandleDeregister, cuFileHandleDeregister;
register_buffer_function hipFileBufRegister, cuFileBufRegister;
transfer_function hipFileRead, hipFileWrite, cuFileRead, cuFileWrite;
enqueue_function hipFileReadAsync, hipFileWriteAsync, cuFileReadAsync, cuFileWriteAsync;
set_up_function hipFileBatchIOSetUp, cuFileBatchIOSetUp;
submit_function hipFileBatchIOSubmit, cuFileBatchIOSubmit;
reap_function hipFileBatchIOGetStatus, cuFileBatchIOGetStatus;
release_function hipFileBatchIODestroy, cuFileBatchIODestroy;
is_capturing_function hipStreamIsCapturing, cuStreamIsCapturing;
launch_function hipLaunchHostFunc, cuLaunchHostFunc;
synchronize_function hipStreamSynchronize, cuStreamSynchronize;
