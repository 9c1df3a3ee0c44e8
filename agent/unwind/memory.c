#include "unwind/memory.h"

#include <errno.h>
#include <string.h>

#include "lifecycle/agent.h"
#include "platform/kernel.h"

/* Some sandboxes and emulators have no process_vm_readv. */
static bool copying_refused;

/* The kernel reads the set of signals before it finds that the request is invalid. */
bool page_is_readable(uintptr_t page)
{
    return page && kernel(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

/* Unlike the kernel's copy, this could lose a race with munmap. */
__attribute__((no_sanitize_address)) static size_t probe_and_copy(uint8_t *to, struct iovec piece)
{
    const volatile uint8_t *from = piece.iov_base;

    for (size_t i = 0; i < piece.iov_len; i++) {
        uintptr_t address = (uintptr_t)piece.iov_base + i;

        if ((i == 0 || address == page_floor(address)) && !page_is_readable(page_floor(address)))
            return i;
        to[i] = from[i];
    }
    return piece.iov_len;
}

size_t memory_gather(void *to, const struct iovec *pieces, unsigned count)
{
    struct iovec all = {.iov_base = to};
    size_t done = 0;

    for (unsigned i = 0; i < count; i++)
        all.iov_len += pieces[i].iov_len;
    if (!__atomic_load_n(&copying_refused, __ATOMIC_RELAXED)) {
        /* Not the pid, which has no memory once the first thread has ended. */
        long result = kernel(SYS_process_vm_readv, this_thread.tid, &all, 1, pieces, count, 0);

        if (result != -EPERM && result != -ENOSYS && result != -EACCES)
            return result < 0 ? 0 : result;
        __atomic_store_n(&copying_refused, true, __ATOMIC_RELAXED);
    }
    for (unsigned i = 0; i < count; i++) {
        size_t copied = probe_and_copy((uint8_t *)to + done, pieces[i]);

        done += copied;
        if (copied < pieces[i].iov_len)
            break;
    }
    return done;
}

size_t memory_read_some(void *to, uintptr_t address, size_t bytes)
{
    return memory_gather(to, &(struct iovec){(void *)address, bytes}, 1);
}

bool memory_read(void *to, uintptr_t address, size_t bytes)
{
    return memory_read_some(to, address, bytes) == bytes;
}

bool window_read(struct window *window, void *to, uintptr_t address, size_t bytes)
{
    uintptr_t page = page_floor(address);

    if (address - page + bytes > SMALLEST_PAGE)
        return memory_read(to, address, bytes);
    if (window->page != page) {
        window_close(window);
        if (!memory_read(window->bytes, page, SMALLEST_PAGE))
            return false;
        window->page = page;
    }
    memcpy(to, window->bytes + (address - page), bytes);
    return true;
}
