/* NVIDIA's cuFile. */
#include "calls/call.h"
#include "gpu/storage/calls.h"
#include "intercept/binding.h"

EXPORT struct file_status cuFileHandleRegister(void **handle, struct file_description *file)
{
    return storage_register_handle(RPROF_CUFILE, BOUND(cuFileHandleRegister), handle, file);
}

EXPORT void cuFileHandleDeregister(void *handle)
{
    storage_deregister_handle(BOUND(cuFileHandleDeregister), handle);
}

EXPORT struct file_status cuFileBufRegister(const void *base, size_t bytes, int flags)
{
    return storage_register_buffer(RPROF_CUFILE, BOUND(cuFileBufRegister), base, bytes, flags);
}

EXPORT ssize_t cuFileRead(void *handle, void *base, size_t bytes, off_t file_offset,
                          off_t buffer_offset)
{
    struct transfer transfer = {RPROF_CUFILE, RPROF_OP_READ, handle,       base,
                                bytes,        file_offset,   buffer_offset};

    return storage_transfer(BOUND(cuFileRead), transfer, CALLER);
}

EXPORT struct file_status cuFileReadAsync(void *handle, void *base, size_t *bytes,
                                          off_t *file_offset, off_t *buffer_offset, ssize_t *result,
                                          void *stream)
{
    return storage_enqueue(BOUND(cuFileReadAsync),
                           (struct transfer){RPROF_CUFILE, RPROF_OP_READ, handle, base},
                           (struct deferred){bytes, file_offset, buffer_offset, result}, stream);
}

EXPORT ssize_t cuFileWrite(void *handle, void *base, size_t bytes, off_t file_offset,
                           off_t buffer_offset)
{
    struct transfer transfer = {RPROF_CUFILE, RPROF_OP_WRITE, handle,       base,
                                bytes,        file_offset,    buffer_offset};

    return storage_transfer(BOUND(cuFileWrite), transfer, CALLER);
}

EXPORT struct file_status cuFileWriteAsync(void *handle, void *base, size_t *bytes,
                                           off_t *file_offset, off_t *buffer_offset,
                                           ssize_t *result, void *stream)
{
    return storage_enqueue(BOUND(cuFileWriteAsync),
                           (struct transfer){RPROF_CUFILE, RPROF_OP_WRITE, handle, base},
                           (struct deferred){bytes, file_offset, buffer_offset, result}, stream);
}

EXPORT struct file_status cuFileBatchIOSetUp(void **batch, unsigned most)
{
    return storage_set_up_batch(BOUND(cuFileBatchIOSetUp), batch, most);
}

EXPORT struct file_status cuFileBatchIOSubmit(void *batch, unsigned count,
                                              struct file_request *requests, unsigned flags)
{
    return storage_submit(RPROF_CUFILE, BOUND(cuFileBatchIOSubmit), batch, count, requests, flags);
}

EXPORT struct file_status cuFileBatchIOGetStatus(void *batch, unsigned least, unsigned *count,
                                                 struct file_event *events,
                                                 struct timespec *timeout)
{
    return storage_reap(RPROF_CUFILE, BOUND(cuFileBatchIOGetStatus), batch, least, count, events,
                        timeout, CALLER);
}

EXPORT void cuFileBatchIODestroy(void *batch)
{
    storage_destroy_batch(BOUND(cuFileBatchIODestroy), batch);
}
