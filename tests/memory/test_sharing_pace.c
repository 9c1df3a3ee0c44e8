/* When the page tables of made-up jobs are walked. */
#include "../unit.h"

#include "base/clocks.h"
#include "base/counts.h"
#include "target/sharing_pace.h"

#define MIB (UINT64_C(1) << 20)
#define STEP (200 * MILLISECOND)
#define WALK_TIME (10 * MILLISECOND)

/* A parent of 1,000 MiB and three forked workers. */
struct job {
    struct sharing_pace pace;
    uint64_t now_ns;
    uint64_t grown_bytes;
    uint64_t copied_bytes;
    uint64_t seen_copied_bytes;
    uint64_t peak_bytes;
};

/* For each step. */
struct habit {
    uint64_t churned_bytes;
    uint64_t grown_bytes;
    uint64_t copied_bytes;
};

/* Returns the number of walks. */
static unsigned run(struct job *job, unsigned steps, struct habit habit)
{
    unsigned walks = 0;

    while (steps--) {
        job->now_ns += STEP;
        job->grown_bytes += habit.grown_bytes;
        job->copied_bytes += habit.copied_bytes;
        job->pace.gained_bytes += habit.churned_bytes + habit.grown_bytes + habit.copied_bytes;

        struct sharing_walk walk = {
            .start_ns = job->now_ns,
            .cpu_ns = WALK_TIME,
            .resident_bytes = 4000 * MIB + job->grown_bytes,
            .bytes = 1000 * MIB + job->grown_bytes + job->copied_bytes,
            .peak_bytes = job->peak_bytes,
            .found_copies = job->copied_bytes > job->seen_copied_bytes,
        };

        if (!sharing_pace_wants_walk(&job->pace, job->now_ns, walk.resident_bytes))
            continue;
        walks++;
        job->seen_copied_bytes = job->copied_bytes;
        job->peak_bytes = count_max(job->peak_bytes, walk.bytes);
        sharing_pace_learn(&job->pace, &walk);
    }
    return walks;
}

static void test_a_level_job_is_walked_at_once_and_then_rarely(void **state)
{
    (void)state;
    for (uint64_t churned = 0; churned <= 100 * MIB; churned += 100 * MIB) {
        struct job job = {0};

        assert_int_equal(run(&job, 1, (struct habit){churned}), 1);
        assert_in_range(run(&job, 24, (struct habit){churned}), 0, 3);
        assert_in_range(run(&job, 500, (struct habit){churned}), 19, 21);
    }
}

static void test_growth_is_followed_amid_churn(void **state)
{
    struct job job = {0};

    (void)state;
    run(&job, 100, (struct habit){.churned_bytes = 1000 * MIB});
    while (job.grown_bytes < 4000 * MIB) {
        run(&job, 1, (struct habit){.churned_bytes = 1000 * MIB, .grown_bytes = 30 * MIB});
        assert_true(1000 * MIB + job.grown_bytes <= job.peak_bytes + job.peak_bytes / 16);
    }
}

static void test_copying_after_a_quiet_time_is_followed_from_its_start(void **state)
{
    struct job job = {0};

    (void)state;
    run(&job, 110, (struct habit){0});
    assert_int_equal(run(&job, 50, (struct habit){.copied_bytes = 2 * MIB}), 50);
}

static void test_a_spoilt_walk_is_made_again(void **state)
{
    struct sharing_pace pace = {0};

    (void)state;
    sharing_pace_learn(&pace, &(struct sharing_walk){SECOND, WALK_TIME, 4000 * MIB, .bytes = 0});
    assert_true(sharing_pace_wants_walk(&pace, SECOND + STEP, 3000 * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_level_job_is_walked_at_once_and_then_rarely),
        cmocka_unit_test(test_growth_is_followed_amid_churn),
        cmocka_unit_test(test_copying_after_a_quiet_time_is_followed_from_its_start),
        cmocka_unit_test(test_a_spoilt_walk_is_made_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
