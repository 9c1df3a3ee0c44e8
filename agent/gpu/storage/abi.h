/* What hipFile and cuFile have in common: all but the prefix of their names. */
#pragma once

#include <sys/types.h>
#include <time.h>

enum {
    FILE_ERROR_BASE = 5000, /* the libraries' own codes lie above it */
    FILE_DRIVER_NOT_INITIALIZED = 5001,
    FILE_HANDLE_IS_FD = 1,
    FILE_BATCH_READ = 0,
    FILE_EVENT_WAITING = 1,
    FILE_EVENT_PENDING = 2,
    FILE_EVENT_CANCELED = 8,
    FILE_EVENT_COMPLETE = 16,
};

struct file_status {
    int error;
    int driver_error;
};

struct file_description {
    int type;
    union {
        int fd;
        void *other;
    };
    const void *operations;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the libraries fix the layout */
struct file_request {
    int mode;
    void *base;
    off_t file_offset;
    off_t buffer_offset;
    size_t bytes;
    void *handle;
    int opcode;
    void *cookie;
};

struct file_event {
    void *cookie;
    unsigned status;
    ssize_t result;
};

typedef struct file_status register_handle_call(void **handle, struct file_description *file);
typedef void release_call(void *handle_or_batch);
typedef struct file_status register_buffer_call(const void *base, size_t bytes, int flags);
typedef ssize_t transfer_call(void *handle, void *base, size_t bytes, off_t file_offset,
                              off_t buffer_offset);
typedef struct file_status stream_call(void *handle, void *base, size_t *bytes, off_t *file_offset,
                                       off_t *buffer_offset, ssize_t *result, void *stream);
typedef struct file_status set_up_call(void **batch, unsigned most);
typedef struct file_status submit_call(void *batch, unsigned count, struct file_request *requests,
                                       unsigned flags);
typedef struct file_status reap_call(void *batch, unsigned least, unsigned *count,
                                     struct file_event *events, struct timespec *timeout);

register_handle_call hipFileHandleRegister, cuFileHandleRegister;
release_call hipFileHandleDeregister, cuFileHandleDeregister;
register_buffer_call hipFileBufRegister, cuFileBufRegister;
transfer_call hipFileRead, hipFileWrite, cuFileRead, cuFileWrite;
stream_call hipFileReadAsync, hipFileWriteAsync, cuFileReadAsync, cuFileWriteAsync;
set_up_call cuFileBatchIOSetUp;
submit_call hipFileBatchIOSubmit, cuFileBatchIOSubmit;
reap_call hipFileBatchIOGetStatus, cuFileBatchIOGetStatus;
release_call hipFileBatchIODestroy, cuFileBatchIODestroy;
