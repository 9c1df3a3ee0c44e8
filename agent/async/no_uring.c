/* What is left of the io_uring observer in a build without liburing's headers. */
#include "async/uring.h"
#include "async/watch.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */

long uring_syscall(const struct system_call *call)
{
    return system_call_make(call);
}

/* Every ring is thus an unseen one, whose requests the kernel counts. */
bool uring_knows(int fd)
{
    return false;
}

void rings_mapped(void *address, int fd, int64_t offset)
{
}

void rings_closing(unsigned first, unsigned last)
{
}

void uring_unmapping(void *address, size_t length)
{
}

void uring_tick(void)
{
}

void uring_image_ends(void)
{
}

void uring_forking(void)
{
}

void uring_forked(void)
{
}

/* NOLINTEND(misc-unused-parameters) */
