/* The cycle counter and the system call instruction of x86-64. */
#pragma once

#include <stdint.h>

/* What the kernel calls its clock when it trusts the cycle counter. */
#define CPU_CLOCK_SOURCE "tsc"
#define CPU_VDSO_CLOCK "__vdso_clock_gettime"

static inline uint64_t cpu_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;

    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}
