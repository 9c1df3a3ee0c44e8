/*
 * The bodies of the hipFile and cuFile wrappers. `real` is the library's function, or NULL if the
 * program found the wrapper without having loaded the library.
 */
#pragma once

#include "gpu/storage/abi.h"
#include "rprof/gpu.h"
#include "rprof/io.h"

#define NO_LIBRARY ((struct file_status){FILE_DRIVER_NOT_INITIALIZED})

/* What the program asks for. */
struct transfer {
    enum rprof_gpu_library_id library;
    enum rprof_op op;
    void *handle;
    void *base;
    size_t bytes;
    off_t file_offset;
    off_t buffer_offset;
};

/* A stream's request is given by pointers, which the library reads when its turn comes. */
struct deferred {
    size_t *bytes;
    off_t *file_offset;
    off_t *buffer_offset;
    ssize_t *result;
};

struct file_status storage_register_handle(enum rprof_gpu_library_id library,
                                           register_handle_call *real, void **handle,
                                           struct file_description *file);
void storage_deregister_handle(release_call *real, void *handle);
struct file_status storage_register_buffer(enum rprof_gpu_library_id library,
                                           register_buffer_call *real, const void *base,
                                           size_t bytes, int flags);

ssize_t storage_transfer(transfer_call *real, struct transfer transfer, uintptr_t caller);

struct file_status storage_enqueue(stream_call *real, struct transfer transfer,
                                   struct deferred deferred, void *stream);

struct file_status storage_set_up_batch(set_up_call *real, void **batch, unsigned most);
struct file_status storage_submit(enum rprof_gpu_library_id library, submit_call *real, void *batch,
                                  unsigned count, struct file_request *requests, unsigned flags);
struct file_status storage_reap(enum rprof_gpu_library_id library, reap_call *real, void *batch,
                                unsigned least, unsigned *count, struct file_event *events,
                                struct timespec *timeout, uintptr_t caller);
void storage_destroy_batch(release_call *real, void *batch);
