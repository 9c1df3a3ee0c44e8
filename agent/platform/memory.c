#include "platform/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "platform/kernel.h"

/* Some sandboxes and emulators have no process_vm_readv. */
static bool copying_refused;

/* The kernel reads the set of signals before it finds that the request is invalid. */
static long probe(uintptr_t address)
{
    uintptr_t page = page_floor(address);

    return page ? kernel(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) : -EFAULT;
}

bool page_is_readable(uintptr_t address)
{
    return probe(address) == -EINVAL;
}

bool is_readable(const void *address)
{
    return probe((uintptr_t)address) != -EFAULT;
}

static bool is_readable_beside(const void *address, const void *known)
{
    return (known && page_floor((uintptr_t)address) == page_floor((uintptr_t)known)) ||
           is_readable(address);
}

bool strings_are_readable(char *const strings[])
{
    for (size_t i = 0; strings; i++) {
        if (!is_readable_beside(&strings[i], i ? &strings[i - 1] : NULL))
            return false;
        if (!strings[i])
            break;
        if (!is_readable_beside(strings[i], i ? strings[i - 1] : NULL))
            return false;
    }
    return true;
}

void memory_copy_probed(void *to, uintptr_t address, size_t bytes)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) word;
    size_t done = 0;

    for (; bytes - done >= sizeof(word); done += sizeof(word))
        *(word *)((char *)to + done) = *(const volatile word *)(address + done);
    for (; done < bytes; done++)
        ((char *)to)[done] = *(const volatile char *)(address + done);
}

size_t memory_probe_and_read(void *to, uintptr_t address, size_t bytes)
{
    size_t done = 0;

    while (done < bytes && page_is_readable(address + done)) {
        size_t in_page = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
        size_t piece = in_page < bytes - done ? in_page : bytes - done;

        memory_copy_probed((char *)to + done, address + done, piece);
        done += piece;
    }
    return done;
}

size_t memory_read_some(void *to, uintptr_t address, size_t bytes)
{
    struct iovec local = {to, bytes}, remote = {(void *)address, bytes};

    if (!__atomic_load_n(&copying_refused, __ATOMIC_RELAXED)) {
        /* Not the pid, which has no memory once the first thread has ended. */
        long result = kernel(SYS_process_vm_readv, kernel(SYS_gettid), &local, 1, &remote, 1, 0);

        if (result >= 0 || result == -EFAULT || result == -ENOMEM || result == -EINVAL)
            return result < 0 ? 0 : result;
        __atomic_store_n(&copying_refused, true, __ATOMIC_RELAXED);
    }
    return memory_probe_and_read(to, address, bytes);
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
