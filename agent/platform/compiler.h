/* The few attributes that the agent asks of the compiler. */
#pragma once

/* A symbol that the program may bind to. It must also stand in its folder's `exports`. */
#define EXPORT __attribute__((visibility("default")))
/* Data shared between the agent's files, reached without the global offset table. */
#define INTERNAL __attribute__((visibility("hidden")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
/* Kept together: scattered, their cost varies by 15 ns with where other code puts them. */
#define HOT __attribute__((hot, aligned(64)))
/* A large array. It is kept behind the small variables, so that those cost few page faults. */
#define BULK __attribute__((section(".bss.bulk")))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define countof(array) (sizeof(array) / sizeof((array)[0]))

/* Orders memory accesses as a signal handler on this thread sees them. */
ALWAYS_INLINE void signal_fence(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Makes the compiler keep a pointer, which it would work out afresh at every use. */
ALWAYS_INLINE void *opaque(void *pointer)
{
    __asm__("" : "+r"(pointer));
    return pointer;
}
