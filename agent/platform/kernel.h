/*
 * The agent's own system calls. They pass by every wrapper, leave errno alone, are no cancellation
 * points, and are safe in a signal handler. A failure is a negative errno. Each must be listed in
 * rprof/system_calls.h, for the sake of sandboxes.
 */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#include "cpu.h"
#include "platform/compiler.h"
#include "rprof/system_calls.h"

/* The same on every architecture, and missing from the oldest headers. */
enum {
    SYSCALL_URING_SETUP = 425,
    SYSCALL_URING_ENTER = 426,
    SYSCALL_URING_REGISTER = 427,
};

/* The optional calls that a seccomp filter would kill the program for, by rprof_optional_bit(). */
extern INTERNAL uint32_t kernel_forbidden_calls;

ALWAYS_INLINE long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    uint32_t bit = rprof_optional_bit(number);

    if (bit && unlikely(bit & __atomic_load_n(&kernel_forbidden_calls, __ATOMIC_RELAXED)))
        return -EPERM;
    return cpu_syscall(number, a, b, c, d, e, f);
}

/* kernel(SYS_close, fd) */
#define kernel(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...) \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool kernel_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* In nanoseconds, by a system call. 0 if that fails. */
uint64_t kernel_clock(clockid_t clock);

/* A signal cuts it short. */
void kernel_sleep(uint64_t ns);

/* Reads the start of a file and ends it with a NUL. Returns its length. */
long kernel_read_file(const char *path, char *text, size_t capacity);

long kernel_pread(long fd, void *bytes, size_t length, uint64_t offset);

/* What those two have added to the kernel's rchar. A forked child inherits the count. */
unsigned long kernel_bytes_read(void);

/* Visits entries until `visit` returns false. False if the folder cannot be opened. */
bool kernel_list_folder(const char *path,
                        bool (*visit)(long folder, const char *name, void *context), void *context);

/* Zeroed private pages, which a forked child inherits, or NULL. */
void *kernel_map(size_t bytes);
void kernel_unmap(void *pages, size_t bytes);

/* Spares the pages their faults. It fails before Linux 5.14. */
long kernel_populate(void *pages, size_t bytes);
