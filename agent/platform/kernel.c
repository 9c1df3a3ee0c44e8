#include "platform/kernel.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "platform/nanoseconds.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

uint32_t kernel_forbidden_calls;
static unsigned long bytes_read;

uint64_t kernel_clock(clockid_t clock)
{
    struct timespec time = {0};

    kernel(SYS_clock_gettime, clock, &time);
    return timespec_ns(time);
}

void kernel_sleep(uint64_t ns)
{
    struct timespec time = timespec_of(ns);

    kernel(SYS_nanosleep, &time, NULL);
}

long kernel_read_file(const char *path, char *text, size_t capacity)
{
    long fd = kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    text[0] = '\0';
    if (fd < 0)
        return fd;

    long length = kernel(SYS_read, fd, text, capacity - 1);

    kernel(SYS_close, fd);
    if (length > 0) {
        text[length] = '\0';
        __atomic_fetch_add(&bytes_read, length, __ATOMIC_RELAXED);
    }
    return length;
}

long kernel_pread(long fd, void *bytes, size_t length, uint64_t offset)
{
    long result = kernel(SYS_pread64, fd, bytes, length, offset);

    if (result > 0)
        __atomic_fetch_add(&bytes_read, result, __ATOMIC_RELAXED);
    return result;
}

unsigned long kernel_bytes_read(void)
{
    return __atomic_load_n(&bytes_read, __ATOMIC_RELAXED);
}

bool kernel_list_folder(const char *path,
                        bool (*visit)(long folder, const char *name, void *context), void *context)
{
    long folder = kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), length;
    _Alignas(struct dirent64) char entries[384] = {0};
    bool more = true;

    if (folder < 0)
        return false;
    while (more && (length = kernel(SYS_getdents64, folder, entries, sizeof(entries))) > 0) {
        for (long at = 0; more && at < length;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

            more = visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    kernel(SYS_close, folder);
    return true;
}

void *kernel_map(size_t bytes)
{
    long pages =
        kernel(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return kernel_failed(pages) ? NULL : (void *)pages;
}

long kernel_populate(void *pages, size_t bytes)
{
    return kernel(SYS_madvise, pages, bytes, MADV_POPULATE_WRITE);
}

void kernel_unmap(void *pages, size_t bytes)
{
    kernel(SYS_munmap, pages, bytes);
}
