/*
 * The agent's own system calls, under any setting and build option. The agent holds a new seccomp
 * filter against them, and a launcher one that it has inherited. A test derives them from the code.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* How a launcher tells its agents which optional calls to avoid: their bits, as a decimal number.
 */
#define RPROF_FORBIDDEN_VARIABLE "AIS_STATS_FORBIDDEN"

/* Where one of these is forbidden, there is no agent. */
static const uint16_t rprof_needed_calls[] = {
    SYS_clock_getres,
    SYS_clock_gettime,
    SYS_close,
    SYS_faccessat,
    SYS_fchmod,
    SYS_fcntl,
    SYS_fgetxattr,
    SYS_fstat,
    SYS_fstatfs,
    SYS_ftruncate,
    SYS_futex,
    SYS_getcpu,
    SYS_getcwd,
    SYS_getdents64,
    SYS_geteuid,
    SYS_getpid,
    SYS_getppid,
    SYS_getresgid,
    SYS_getresuid,
    SYS_getrusage,
    SYS_gettid,
    SYS_linkat,
    SYS_lseek,
    SYS_madvise,
    SYS_mmap,
    SYS_mprotect,
    SYS_mremap,
    SYS_munmap,
    SYS_nanosleep,
    SYS_newfstatat,
    SYS_openat,
    SYS_prctl,
    SYS_pread64,
    SYS_prlimit64,
    SYS_read,
    SYS_readlinkat,
    SYS_rt_sigaction,
    SYS_rt_sigpending,
    SYS_rt_sigprocmask,
    SYS_rt_sigqueueinfo,
    SYS_rt_sigreturn,
    SYS_rt_sigtimedwait,
    SYS_rt_tgsigqueueinfo,
    SYS_sched_yield,
    SYS_sigaltstack,
    SYS_statfs,
    SYS_timer_delete,
    SYS_timer_settime,
    SYS_uname,
    SYS_unlinkat,
};

/* The agent can do without these: wherever it makes one, it has a fallback or a gap. */
static const uint16_t rprof_optional_calls[] = {
    SYS_getpeername,      SYS_getsockname, SYS_mknodat,      SYS_perf_event_open,
    SYS_process_vm_readv, SYS_statx,       SYS_timer_create,
};

enum {
    RPROF_NEEDED_CALLS = sizeof(rprof_needed_calls) / sizeof(*rprof_needed_calls),
    RPROF_OPTIONAL_CALLS = sizeof(rprof_optional_calls) / sizeof(*rprof_optional_calls),
};

/* 0 unless the call is optional. Unrolled, it costs nothing for a constant. */
static inline __attribute__((always_inline)) uint32_t rprof_optional_bit(long number)
{
    uint32_t bit = 0;

#pragma GCC unroll 32
    for (unsigned i = 0; i < RPROF_OPTIONAL_CALLS; i++)
        bit |= (uint32_t)(rprof_optional_calls[i] == number) << i;
    return bit;
}

/* What a filter does to a call. */
enum rprof_call_fate {
    RPROF_CALL_PERMITTED,
    RPROF_CALL_REFUSED, /* with an error */
    RPROF_CALL_FATAL,
};

/*
 * Whether the agent can work under a filter. If so, `forbidden` gains the optional calls that it
 * must not even try.
 */
static inline bool rprof_filter_admits_agent(enum rprof_call_fate (*fate)(const void *, long),
                                             const void *filter, uint32_t *forbidden)
{
    for (unsigned i = 0; i < RPROF_NEEDED_CALLS; i++) {
        if (fate(filter, rprof_needed_calls[i]) != RPROF_CALL_PERMITTED)
            return false;
    }
    for (unsigned i = 0; i < RPROF_OPTIONAL_CALLS; i++)
        *forbidden |= (uint32_t)(fate(filter, rprof_optional_calls[i]) == RPROF_CALL_FATAL) << i;
    return true;
}
