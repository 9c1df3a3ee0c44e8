/* What the workloads ask of the pretend driver, in the place of what a real GPU would do. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

#define SCRIPT_MAGIC 0x747069726373ULL

/* A kernel's arguments. The driver adds to the last three, and so keeps the true counts. */
struct script {
    uint64_t magic;
    uint64_t microseconds;
    uint64_t samples;       /* taken in each dispatch, if the GPU is being sampled */
    uint64_t sample_offset; /* from the kernel's first instruction */
    uint64_t dispatches;
    uint64_t ran_ns;
    uint64_t samples_taken;
};

/* The direct I/O requests have their real numbers, and this one argument. */
#define KFD_DIRECT_IO _IOWR('K', 0x87, struct direct_io)
#define NVIDIA_FS_READ _IOW('t', 2, int)
#define NVIDIA_FS_WRITE _IOW('t', 4, int)

struct direct_io {
    int fd;
    int writes;
    void *buffer;
    int64_t offset;
    int64_t bytes; /* asked for, then moved */
};
