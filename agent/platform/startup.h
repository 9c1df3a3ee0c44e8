/* The arguments and environment that the kernel put on the first stack. Safe before libc starts. */
#pragma once

#include <stddef.h>

/* The loader defines it. Weak, so that the agent need not name the loader as a library. */
extern void *__libc_stack_end __attribute__((weak));

static inline size_t startup_argument_count(void)
{
    return *(size_t *)__libc_stack_end;
}

static inline char **startup_arguments(void)
{
    return (char **)__libc_stack_end + 1;
}

static inline char **startup_environment(void)
{
    return startup_arguments() + startup_argument_count() + 1;
}
