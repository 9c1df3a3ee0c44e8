/* A bad pointer is for the kernel to refuse, not for a wrapper to crash on. */
#pragma once

#include <errno.h>

#include "platform/kernel.h"

/* True of NULL too. The kernel reads eight bytes before it finds that the request is senseless. */
static inline bool is_readable(const void *address)
{
    return kernel(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != -EFAULT;
}
