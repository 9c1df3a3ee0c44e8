/* Which curves are growth, and memory in windows and merges, on profiles that are built here. */
#include "../unit.h"

#include <math.h>
#include <string.h>

#include "analysis/seal.h"
#include "base/clocks.h"
#include "profile/builder.h"
#include "profile/memory.h"
#include "symbols/symbolizer.h"

#define MIB (UINT64_C(1) << 20)
#define START (1000 * SECOND)

/* The MiB that are held so many seconds in. */
typedef double curve(double seconds);

static double leak(double seconds)
{
    return 100 * seconds;
}

static double load_then_work(double seconds)
{
    return 100 * fmin(seconds, 7);
}

static double leak_under_batches(double seconds)
{
    return 50 * seconds + 200 * fmod(seconds, 0.625);
}

static double batches(double seconds)
{
    return 400 * fmod(seconds, 2.5);
}

static double late_step(double seconds)
{
    return seconds < 9 ? 100 : 900;
}

static double leak_then_teardown(double seconds)
{
    return seconds < 8 ? 100 * seconds : 400 * (10 - seconds);
}

static uint64_t bytes_at(curve *held, double seconds)
{
    return (uint64_t)(held(seconds) * (double)MIB);
}

static unsigned source_line = 7;

static ais_id stack_of(struct ais_profile *profile, const char *name)
{
    ais_id function = profile_intern(profile, AIS_FUNCTIONS, &(struct ais_function){name, "/app"});
    ais_id line = profile_intern(profile, AIS_LOCATIONS,
                                 &(struct ais_location){function, source_line, "/app.c"});

    return profile_intern(profile, AIS_FRAMES, &(struct ais_frame){0, line});
}

static void add_holder(struct ais_profile *profile, ais_id stack, curve *held, unsigned seconds)
{
    uint64_t live = held ? bytes_at(held, seconds) : 0;

    for (unsigned eighth = 0; eighth <= seconds * 8; eighth++)
        profile_add(
            profile, AIS_MEMORY_POINTS,
            &(struct ais_memory_point){1, stack, START + eighth * SECOND / 8,
                                       .live_bytes = held ? bytes_at(held, eighth / 8.0) : 0});
    profile_add(profile, AIS_SAMPLES,
                &(struct ais_sample){1, stack, .live_bytes = live, .peak_bytes = live + MIB,
                                     .allocated_bytes = live, .growth_bytes = (int64_t)live});
}

/* One process, with 3,000 MiB of room under a limit, whose function "grow" holds that much. */
static struct ais_profile *profile_of(curve *held, unsigned seconds, enum ais_state state,
                                      uint64_t key)
{
    struct ais_profile *profile = profile_new();
    uint64_t end_ns = START + seconds * SECOND;

    profile_add(profile, AIS_RUNS, &(struct ais_run){key, .start_ns = START, .end_ns = end_ns});
    profile_add(profile, AIS_PROCESSES,
                &(struct ais_process){key, .run = 1, .state = state, .rank = -1, .start_ns = START,
                                      .end_ns = end_ns, .usage.peak_resident_bytes = 1000 * MIB});
    add_holder(profile, stack_of(profile, "grow"), held, seconds);
    add_holder(profile, symbolizer_push_marker(profile, 0, MARKER_OTHER_STACKS), NULL, seconds);

    struct ais_memory *memory = memory_edit(profile, 1);

    memory->live_bytes = memory->peak_bytes = memory->allocated_bytes = bytes_at(held, seconds);
    memory->limit = "/job";
    memory->limit_bytes = 4096 * MIB;
    memory->room_bytes = 3000 * MIB;
    assert_int_equal(profile_seal(profile), AIS_OK);
    return profile;
}

static const struct ais_finding *growth_in(const struct ais_profile *profile)
{
    const struct ais_finding *finding = ais_profile_row(profile, AIS_FINDINGS, 1);

    return finding && strcmp(finding->id, "memory-growth") == 0 ? finding : NULL;
}

static bool grows(curve *held, enum ais_state state)
{
    struct ais_profile *profile = profile_of(held, 10, state, 1);
    bool is_found = growth_in(profile);

    ais_profile_free(profile);
    return is_found;
}

static void a_leak_has_its_rate_its_line_and_its_time_left(void **state)
{
    struct ais_profile *profile = profile_of(leak, 10, AIS_RUNNING, 1);
    const struct ais_finding *finding = growth_in(profile);

    (void)state;
    assert_non_null(finding);
    assert_non_null(strstr(finding->message, "grow (app.c:7) adds 100 MiB/s"));
    assert_non_null(strstr(finding->message, "limit of cgroup /job will be met in about 30.0 s"));
    assert_string_equal(location_function(profile, finding->location)->name, "grow");
    ais_profile_free(profile);
}

static void a_place_without_a_line_may_be_a_runtimes(void **state)
{
    (void)state;
    for (unsigned line = 0; line <= 7; line += 7) {
        source_line = line;

        struct ais_profile *profile = profile_of(leak, 10, AIS_RUNNING, 1);

        assert_int_equal(strstr(growth_in(profile)->remedy, "runtime") != NULL, line == 0);
        ais_profile_free(profile);
    }
}

static void only_what_keeps_rising_is_growth(void **state)
{
    (void)state;
    assert_true(grows(leak, AIS_EXITED));
    assert_true(grows(leak_under_batches, AIS_RUNNING));
    assert_true(grows(leak_then_teardown, AIS_EXITED));
    assert_false(grows(leak_then_teardown, AIS_RUNNING));
    assert_false(grows(load_then_work, AIS_RUNNING));
    assert_false(grows(load_then_work, AIS_EXITED));
    assert_false(grows(batches, AIS_RUNNING));
    assert_false(grows(late_step, AIS_RUNNING));
}

static const struct ais_function *grow_in(const struct ais_profile *profile)
{
    return ais_profile_row(
        profile, AIS_FUNCTIONS,
        profile_find(profile, AIS_FUNCTIONS, &(struct ais_function){"grow", "/app"}));
}

static void assert_window(unsigned from, unsigned to, uint64_t live_mib, uint64_t growth_mib)
{
    struct ais_profile *earlier = profile_of(load_then_work, from, AIS_RUNNING, 1);
    struct ais_profile *later = profile_of(load_then_work, to, AIS_RUNNING, 1), *window;

    assert_int_equal(ais_profile_window(earlier, later, &window), AIS_OK);

    const struct ais_memory_line *line = ais_profile_row(window, AIS_MEMORY_LINES, 1);

    assert_int_equal(grow_in(window)->total_live_bytes, live_mib * MIB);
    assert_int_equal(grow_in(window)->total_allocated_bytes, growth_mib * MIB);
    assert_int_equal(line->growth_bytes, growth_mib * MIB);
    assert_int_equal(ais_profile_totals(window)->live_bytes, live_mib * MIB);
    ais_profile_free(earlier);
    ais_profile_free(later);
    ais_profile_free(window);
}

static void a_window_has_all_that_is_held_and_its_own_growth(void **state)
{
    (void)state;
    assert_window(2, 5, 500, 300);
    assert_window(8, 10, 700, 0);
}

static enum ais_status process_number(void *context, size_t index, struct ais_profile **profile)
{
    (void)context;
    *profile = profile_of(leak, 2 + (unsigned)index, AIS_RUNNING, 1 + index);
    return AIS_OK;
}

static void a_merge_adds_up_what_processes_hold(void **state)
{
    struct ais_profile *merged;

    (void)state;
    assert_int_equal(ais_profile_merge(process_number, NULL, 2, &merged), AIS_OK);
    assert_int_equal(grow_in(merged)->total_live_bytes, 500 * MIB);
    assert_int_equal(ais_profile_totals(merged)->live_bytes, 500 * MIB);
    assert_int_equal(ais_profile_totals(merged)->peak_bytes, 300 * MIB);
    ais_profile_free(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_has_its_rate_its_line_and_its_time_left),
        cmocka_unit_test(a_place_without_a_line_may_be_a_runtimes),
        cmocka_unit_test(only_what_keeps_rising_is_growth),
        cmocka_unit_test(a_window_has_all_that_is_held_and_its_own_growth),
        cmocka_unit_test(a_merge_adds_up_what_processes_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
