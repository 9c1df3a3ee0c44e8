/* One function that is used, beside several that the linker drops and that are far larger. */
#define TWICE(statement) statement statement
#define OFTEN(statement) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(statement)))))))
#define INLINED static inline __attribute__((always_inline))

static volatile int sink;

INLINED void inlined_into_dropped(void)
{
    sink += 3;
}

/* gold leaves the later functions of a section at their offsets in it, and not at 0. */
#define DROPPED(name)                                                      \
    static __attribute__((used, section(".text.dropped"))) void name(void) \
    {                                                                      \
        OFTEN(inlined_into_dropped();)                                     \
    }

DROPPED(first)
DROPPED(second)
DROPPED(third)
DROPPED(fourth)
DROPPED(fifth)

#ifndef ALL_DROPPED
INLINED void inlined_into_main(void)
{
    sink ^= 5;
}

int main(void)
{
    OFTEN(inlined_into_main();)
    OFTEN(sink *= 7;)
    OFTEN(inlined_into_main();)
    return 0;
}
#endif
