/* Noticing the requests by which hipFile and cuFile ask a GPU driver for direct I/O. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "platform/compiler.h"

enum {
    KFD_STORAGE_NUMBER = 0x87, /* AMDKFD_IOC_AIS_OP, of type 'K' */
    NVIDIA_FS_READ = _IOW('t', 2, int),
    NVIDIA_FS_WRITE = _IOW('t', 4, int),
};

struct attempts {
    uint32_t made;
    uint32_t failed;
};

extern INTERNAL __thread struct attempts fast_path_attempts;

/* After every ioctl(). Safe in a signal handler. */
ALWAYS_INLINE void storage_saw_ioctl(uint32_t request, int result)
{
    if (unlikely((_IOC_TYPE(request) == 'K' && _IOC_NR(request) == KFD_STORAGE_NUMBER) ||
                 request == NVIDIA_FS_READ || request == NVIDIA_FS_WRITE)) {
        fast_path_attempts.made++;
        fast_path_attempts.failed += result < 0 && errno != EINTR && errno != EAGAIN;
    }
}
