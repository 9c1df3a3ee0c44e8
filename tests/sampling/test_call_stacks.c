/* Which calls ask for a stack before they begin, on a clock of the test's own. */
#include "../unit.h"
#include "sampling/waits.h"

enum {
    RATION_NS = 4 * STACK_PAUSE_NS,
    CALLS = 1000,
};

__thread struct waits this_waits;

static unsigned stacks;
static uint64_t time_ns;

/* As for a thread that has used up its burst. */
uint64_t waits_take_stack(enum rprof_kind kind, uint64_t now_ns)
{
    stacks++;
    this_waits.stack_due_ns[kind] = now_ns + RATION_NS;
    return now_ns;
}

static unsigned stacks_of(unsigned calls, enum rprof_kind kind, uint64_t apart_ns)
{
    for (stacks = 0; calls--;)
        waits_call_begins(kind, time_ns += apart_ns);
    return stacks;
}

static void close_calls_take_none_until_a_pause(void **state)
{
    (void)state;
    assert_int_equal(stacks_of(CALLS, RPROF_KIND_SOCKET, STACK_PAUSE_NS - 1), 1);
    assert_int_equal(stacks_of(1, RPROF_KIND_PIPE, 1), 1);
    assert_int_equal(stacks_of(1, RPROF_KIND_SOCKET, STACK_PAUSE_NS), 1);
}

static void spaced_calls_keep_their_ration(void **state)
{
    (void)state;
    assert_int_equal(stacks_of(CALLS, RPROF_KIND_FILE, RATION_NS), CALLS);
    assert_int_equal(stacks_of(CALLS, RPROF_KIND_FILE, STACK_PAUSE_NS), CALLS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(close_calls_take_none_until_a_pause),
        cmocka_unit_test(spaced_calls_keep_their_ration),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
