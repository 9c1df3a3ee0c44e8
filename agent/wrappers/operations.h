/*
 * The operations that need more than io_call_finish(), shared by their wrappers, stdio and
 * syscall(). Each function returns the result that it is given. Safe in a signal handler.
 */
#pragma once

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "calls/call.h"
#include "memory/regions.h"
#include "platform/kernel.h"

/* After io_call_begin_at(). */
int open_finish(struct io_call *call, int fd, int flags, int directory_fd, const char *path);

void close_begin(struct io_call *call, enum rprof_interface interface, int fd, uintptr_t caller);
long close_finish(struct io_call *call, long result);

/* These ask agent_active() themselves. */
void close_range_begin(unsigned first, unsigned last, int flags);
int close_range_finish(unsigned first, unsigned last, int result);
int descriptor_made(int fd);
int descriptor_pair_made(int result, const int fds[2]);
void replace_begin(int from, int to);
int replace_finish(int from, int to, int result);
int duplicate_finish(int from, int result);
int fcntl_finish(int fd, int command, long argument, int result);
/* Makes the whole call, for F_SETLKW or F_OFD_SETLKW. */
int fcntl_wait_for_lock(int (*next)(int, int, ...), int fd, int command, long argument,
                        uintptr_t caller);

int chdir_finish(int result);
int64_t seek_finish(struct io_call *call, int64_t result);

/* With AT_EMPTY_PATH in `flags`, the call may be on the descriptor. */
void stat_begin(struct io_call *call, int directory_fd, const char *path, int flags,
                uintptr_t caller);
int stat_finish(struct io_call *call, int result, const struct stat *status);
int statx_finish(struct io_call *call, int result, const struct statx *status);

ssize_t receive_finish(struct io_call *call, ssize_t result, struct msghdr *message);
int messages_finish(struct io_call *call, int result, struct mmsghdr *messages, bool received);

struct copy_end {
    struct descriptor *entry; /* may be NULL */
    uint64_t stamp;
    rprof_ref file;
    uint8_t kind;
    int fd;
};

/* A call that reads one descriptor and writes another. Its offsets may be NULL. */
struct copy {
    struct io_call call;
    struct copy_end source;
    struct copy_end target;
};

void copy_begin(struct copy *copy, int source_fd, int target_fd, uintptr_t caller);
ssize_t copy_finish(struct copy *copy, ssize_t result, const off_t *source_offset,
                    const off_t *target_offset);

/* Around mmap and munmap, and after mremap and mprotect. */
void map_begin(void *address, size_t length, int flags);
void *map_finish(struct region_call call, void *result, int protection, int flags, int fd,
                 off_t offset);
void unmap_begin(void *address, size_t length);
int unmap_finish(struct region_call call, int result);
void *remap_finish(struct region_call call, void *result, size_t new_length);
int protect_finish(struct region_call call, int result, int protection);

/* Turns the kernel's answer into libc's, for a function that this libc does not have. */
static inline long libc_result(long result)
{
    if (!kernel_failed(result))
        return result;
    errno = (int)-result;
    return -1;
}
