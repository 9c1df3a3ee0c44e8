/* The agent's map and its union of intervals, against plain models; the setting; the lock's bytes.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "gpu/busy.h"
#include "gpu/map.h"
#include "platform/kernel.h"
#include "rprof/gpu.h"
#include "rprof/gpu_claim.h"
#include "rprof/gpu_interval.h"

void *kernel_map(size_t bytes)
{
    return calloc(1, bytes);
}

void kernel_unmap(void *pages, size_t bytes)
{
    (void)bytes;
    free(pages);
}

static unsigned below(unsigned limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(state >> 33) % limit;
}

static void map_follows_its_model(void **state)
{
    enum {
        KEYS = 3000
    };
    static uint64_t model[KEYS];
    struct map map = {0};

    (void)state;
    for (uint64_t step = 1; step < 200000; step++) {
        unsigned index = below(KEYS);
        uint64_t key = (index + 1) * 4096ULL;
        const struct map_entry *found = map_find(&map, key);

        assert_int_equal(found ? found->number : 0, model[index]);
        if (below(2)) {
            map_insert(&map, key)->number = model[index] = step;
        } else {
            assert_int_equal(map_remove(&map, key).number, model[index]);
            model[index] = 0;
        }
    }
    assert_null(map_insert(&map, 0));
    assert_null(map_find(&map, 0));
    map_clear(&map);
}

static void busy_time_is_the_union(void **state)
{
    enum {
        STEPS = 30000,
        SPREAD = 2000
    };
    static bool covered[STEPS * 20 + 2 * SPREAD];
    static struct busy busy;
    uint64_t expected = 0;

    (void)state;
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned start = step * 20 + below(SPREAD), end = start + below(step % 100 ? 10 : 200);

        for (unsigned instant = start; instant < end; instant++) {
            expected += !covered[instant];
            covered[instant] = true;
        }
        busy_add(&busy, start, end);
        assert_int_equal(busy.total_ns, expected);
    }
    assert_false(busy.estimated);
    busy_add(&busy, 0, SPREAD);
    assert_true(busy.estimated);
    assert_int_equal(busy.total_ns, expected);
}

static void size_classes_are_those_of_amd(void **state)
{
    const uint64_t cases[][2] = {{0, 0},         {4095, 0},       {4096, 1},
                                 {8191, 1},      {8192, 2},       {(64 << 20) - 1, 14},
                                 {64 << 20, 15}, {UINT64_MAX, 15}};

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
        assert_int_equal(rprof_gpu_size_class(cases[i][0]), cases[i][1]);
}

static void settings_survive_the_lock(void **state)
{
    static const struct {
        const char *text;
        struct rprof_configuration configuration;
        bool joins;
    } cases[] = {
        {"1", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 1000000}, true},
        {"ON", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 1000000}, true},
        {"500us", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 500000}},
        {"Host-Trap:1.5ms", {RPROF_HOST_TRAP, RPROF_NANOSECONDS, 1500000}},
        {"stochastic", {RPROF_STOCHASTIC, RPROF_CYCLES, 1 << 20}},
        {"instructions:64Ki", {RPROF_STOCHASTIC, RPROF_INSTRUCTIONS, 65536}},
    };
    static const char *const wrong[] = {"fast", "500", "stochastic:1ms",
                                        "a-very-long-method-name:1"};
    struct rprof_gpu_setting setting;

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        assert_true(rprof_parse_gpu_setting(cases[i].text, &setting));
        assert_int_equal(setting.joins, cases[i].joins);

        uint64_t byte =
            rprof_claim_range(UINT32_MAX - 1, 0xffff) + rprof_claim_byte(setting.configuration);
        struct rprof_configuration claimed = rprof_claimed(byte);

        assert_true(byte < INT64_MAX);
        assert_memory_equal(&claimed, &cases[i].configuration, sizeof(claimed));
    }
    for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++)
        assert_false(rprof_parse_gpu_setting(wrong[i], &setting));
    assert_true(rprof_parse_gpu_setting("off", &setting));
    assert_int_equal(setting.configuration.method, RPROF_METHOD_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_follows_its_model),
        cmocka_unit_test(busy_time_is_the_union),
        cmocka_unit_test(size_classes_are_those_of_amd),
        cmocka_unit_test(settings_survive_the_lock),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
