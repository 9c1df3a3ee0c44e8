/* One read or write through a direct storage library, from its start to its count. */
#pragma once

#include "gpu/hsa/tool.h"
#include "gpu/storage/calls.h"

/* What was found out about a file when its handle was registered. */
struct handle_traits {
    int fd; /* -1 if it has none */
    uint32_t offset_alignment;
    uint32_t memory_alignment;
    bool direct;
    bool file_system_fits;
    bool pread_may_be_direct;     /* cuFile may use P2PDMA */
    enum rprof_gpu_detail detail; /* what keeps all of its requests off the fast path */
};

#define NO_TRAITS ((struct handle_traits){-1, RPROF_ALIGNMENT, RPROF_ALIGNMENT, true, true})

struct storage_request {
    struct transfer transfer;
    struct handle_traits traits;
    struct placement placement;
    rprof_ref file;
    uint8_t kind;
    uint64_t start_ns;
};

struct storage_result {
    enum rprof_interface interface;
    enum rprof_gpu_path path;
    bool fast_path_failed;
    int error; /* an errno or a code of the library's; else 0 */
    uint64_t bytes;
    uint64_t end_ns;
};

/* On NVIDIA, hipFile hands every call to cuFile, whose wrappers then count it. */
bool library_forwards(enum rprof_gpu_library_id library);

/* Calls the library or reads files, so the GPU lock must not be held. */
struct handle_traits traits_examine(enum rprof_gpu_library_id library, const void *library_code,
                                    int fd);

/* These take the GPU lock themselves. */

/* False if the thread is not measured. `library_code` is any address in the library. */
bool request_begin(struct storage_request *request, struct transfer transfer,
                   const void *library_code);
void request_end(const struct storage_request *request, struct storage_result ending);

/* Where CUDA's driver says that a buffer lies. */
struct placement cuda_place(const void *buffer, const void *library_code);

/* These need the lock. */

struct handle_traits handle_traits(const void *handle);
/* NULL if there is no room. */
struct rprof_gpu_library *library_record(enum rprof_gpu_library_id library);
/* For a request that ends after its call has returned: 1 at its start, -1 at its end. */
void count_unfinished(enum rprof_gpu_library_id library, int change);

/* In a forked child. */
void handles_forget(void);
void requests_forget(void);
void batches_forget(void);
void streams_forget(void);
void cuda_forget(void);
