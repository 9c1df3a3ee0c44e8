#include "nest.h"

typedef void level(unsigned depth, void (*innermost)(void));

static level small, large, variable;

static inline __attribute__((always_inline)) void go_on(unsigned depth, void (*innermost)(void),
                                                        volatile char *locals)
{
    static level *const levels[] = {nest, small, large, variable};

    if (depth > 1)
        levels[depth % 4](depth - 1, innermost);
    else
        innermost();
    locals[0] = 0;
}

static void small(unsigned depth, void (*innermost)(void))
{
    go_on(depth, innermost, (char[8]){0});
}

static void large(unsigned depth, void (*innermost)(void))
{
    go_on(depth, innermost, (char[1000]){0});
}

/* Its frame is found through the frame pointer. */
static void variable(unsigned depth, void (*innermost)(void))
{
    go_on(depth, innermost, __builtin_alloca(depth));
}

void nest(unsigned depth, void (*innermost)(void))
{
    go_on(depth, innermost, (char[100]){0});
}
