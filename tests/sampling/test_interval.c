#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "rprof/interval.h"

static bool parse(const char *method, const char *interval, struct rprof_configuration *parsed)
{
    return rprof_parse_method(method, parsed) && rprof_parse_interval(interval, parsed);
}

static void what_people_type_is_understood(void **state)
{
    static const struct {
        const char *method, *interval;
        struct rprof_configuration meaning;
    } cases[] = {
        {NULL, NULL, {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 4000000}},
        {"Timer", "1.5MS", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 1500000}},
        {"host-trap", "500 us", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 500000}},
        {"", "250\xc2\xb5s", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 250000}},
        {NULL, ".01s", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 10000000}},
        {NULL, "2kHz", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 500000}},
        {NULL, "99Hz", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 10101010}},
        {"stochastic", NULL, {RPROF_STOCHASTIC, RPROF_CYCLES, 10000000}},
        {"cycles", "1Mi", {RPROF_STOCHASTIC, RPROF_CYCLES, 1048576}},
        {"INSTRUCTIONS", "2.5m", {RPROF_STOCHASTIC, RPROF_INSTRUCTIONS, 2500000}},
        {NULL, "OFF", {RPROF_METHOD_NONE}},
        {"cycles", "0", {RPROF_METHOD_NONE}},
    };
    struct rprof_configuration parsed;

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_true(parse(cases[i].method, cases[i].interval, &parsed));
        assert_memory_equal(&parsed, &cases[i].meaning, sizeof(parsed));
    }
}

static void nonsense_is_refused(void **state)
{
    static const char *const intervals[] = {
        "10",
        "ms",
        ".ms",
        "-1ms",
        "1..2ms",
        "1msx",
        "1m",
        "0hz",
        "0.1ns",
        "1e3us",
        "99999999999999999999999s",
    };
    struct rprof_configuration parsed;

    (void)state;
    for (size_t i = 0; i < sizeof(intervals) / sizeof(intervals[0]); i++)
        assert_false(parse(NULL, intervals[i], &parsed));
    assert_false(parse("cycle", NULL, &parsed));
    assert_false(parse("cycles", "1ms", &parsed));
}

static void an_offer_covers_its_own_range(void **state)
{
    struct rprof_offer offer = {RPROF_STOCHASTIC, RPROF_CYCLES, RPROF_POWER_OF_TWO, 256, 1024};
    unsigned covered = 0;

    (void)state;
    for (uint64_t interval = 0; interval <= 4096; interval++)
        covered += rprof_offer_covers(
            &offer, &(struct rprof_configuration){RPROF_STOCHASTIC, RPROF_CYCLES, interval});
    assert_int_equal(covered, 3);
    assert_false(rprof_offer_covers(
        &offer, &(struct rprof_configuration){RPROF_STOCHASTIC, RPROF_INSTRUCTIONS, 512}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_people_type_is_understood),
        cmocka_unit_test(nonsense_is_refused),
        cmocka_unit_test(an_offer_covers_its_own_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
