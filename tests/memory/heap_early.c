/* A library that allocates before the agent has been relocated, and before it has started. */
#include <stdlib.h>

static void *volatile kept;

static void nothing(void)
{
}

static __attribute__((used)) void (*choose(void))(void)
{
    free(realloc(calloc(1, 1 << 20), 100));
    free(malloc(100));
    return nothing;
}

static void chosen(void) __attribute__((ifunc("choose")));

__attribute__((constructor)) static void in_constructor(void)
{
    chosen();
    kept = malloc(5 << 20);
}
