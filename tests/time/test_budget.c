/* The log of a profile, when more processes are added than it has room for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/seal.h"
#include "profile/builder.h"
#include "profile/log.h"

enum {
    PROCESSES = 2000,
    SAMPLES = 250,
    SAMPLE_NS = 4 * 1000 * 1000,
    LIFE_NS = SAMPLES * SAMPLE_NS,
};

/* Each runs for a second after the one before, and has a slower call. */
static enum ais_status one_process(void *context, size_t index, struct ais_profile **result)
{
    struct ais_profile *profile = profile_new();
    uint64_t start_ns = (index + 1) * LIFE_NS;
    ais_id process = profile_add(
        profile, AIS_PROCESSES,
        &(struct ais_process){index + 1, .start_ns = start_ns, .end_ns = start_ns + LIFE_NS});
    struct ais_log_entry entry = {
        .thread = profile_add(profile, AIS_THREADS, &(struct ais_thread){process}),
        .sample =
            profile_add(profile, AIS_SAMPLES, &(struct ais_sample){process, .cpu_ns = LIFE_NS}),
        .count = 1,
        .weight = SAMPLE_NS,
    };

    (void)context;
    for (uint64_t at_ns = start_ns; at_ns < start_ns + LIFE_NS; at_ns += SAMPLE_NS) {
        entry.end_ns = at_ns + SAMPLE_NS;
        entry.level = 64 - __builtin_clzll(at_ns ^ entry.end_ns);
        profile_add(profile, AIS_LOG, &entry);
    }
    profile_add(profile, AIS_SLOWEST_CALLS,
                &(struct ais_slow_call){process, .cause = AIS_TIME_IO, .time_ns = index + 1});
    return profile_deliver(profile, result);
}

static void a_merge_keeps_to_the_budget_and_thins_evenly(void **state)
{
    struct ais_profile *merged;
    uint64_t quarters_ns[4] = {0}, quarter_ns = (uint64_t)PROCESSES * LIFE_NS / 4;

    (void)state;
    assert_int_equal(ais_profile_merge(one_process, NULL, PROCESSES, &merged), AIS_OK);
    assert_in_range(ais_profile_count(merged, AIS_LOG), LOG_MOST_ENTRIES / 3, LOG_MOST_ENTRIES);
    for (ais_id id = ais_profile_count(merged, AIS_LOG); id; id--) {
        const struct ais_log_entry *entry = ais_profile_row(merged, AIS_LOG, id);

        quarters_ns[(entry->end_ns - LIFE_NS - 1) / quarter_ns] += entry->weight;
    }
    for (int i = 0; i < 4; i++)
        assert_in_range(quarters_ns[i], quarter_ns - LIFE_NS, quarter_ns + LIFE_NS);

    const struct ais_slow_call *last =
        ais_profile_row(merged, AIS_SLOWEST_CALLS, SLOWEST_OF_A_SORT);

    assert_int_equal(ais_profile_count(merged, AIS_SLOWEST_CALLS), SLOWEST_OF_A_SORT);
    assert_int_equal(last->time_ns, PROCESSES + 1 - SLOWEST_OF_A_SORT);
    ais_profile_free(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_keeps_to_the_budget_and_thins_evenly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
