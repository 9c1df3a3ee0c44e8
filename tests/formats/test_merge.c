/* Before cmocka, which has a macro named fail. */
#include "base/failure.h"

#include "analysis/seal.h"
#include "support.h"

struct input {
    const char *processes; /* a letter each; NULL for an input that fails */
    uint64_t bytes;
    uint64_t end_ns;    /* 0 if they have all exited */
    uint64_t window_ns; /* its start, if it is a window */
};

static enum ais_status make(void *inputs, size_t index, struct ais_profile **result)
{
    const struct input *input = (const struct input *)inputs + index;

    if (!input->processes)
        return (fail)(AIS_DAMAGED, "input %zu is cut short", index);

    struct ais_profile *profile = profile_new();
    ais_id run =
        profile_add(profile, AIS_RUNS, &(struct ais_run){index, .window = input->window_ns});
    for (const char *key = input->processes; *key; key++) {
        struct ais_process process = {*key,
                                      0,
                                      run,
                                      .state = input->end_ns ? AIS_RUNNING : AIS_EXITED,
                                      .start_ns = input->window_ns + 1,
                                      .end_ns = input->end_ns};
        profile_add(profile, AIS_PROCESSES, &process);
    }
    profile_add(profile, AIS_FILES,
                &(struct ais_file){"/data", 0, AIS_KIND_FILE, .read = {1, input->bytes}});
    return profile_deliver(profile, result);
}

/* The list ends at an input with no bytes. */
static void assert_merges_to(struct input *inputs, uint64_t bytes, const char *gap_id)
{
    struct ais_profile *merged;
    size_t count = 0;

    while (inputs[count].bytes)
        count++;
    assert_int_equal(ais_profile_merge(make, inputs, count, &merged), AIS_OK);

    const struct ais_gap *gap = ais_profile_row(merged, AIS_GAPS, 1);
    assert_int_equal(ais_profile_totals(merged)->read.bytes, bytes);
    assert_string_equal(gap ? gap->id : "", gap_id);
    ais_profile_free(merged);
}

static void separate_processes_add_up(void **state)
{
    (void)state;
    assert_merges_to((struct input[]){{0}}, 0, "");
    assert_merges_to((struct input[]){{"a", 1}, {0}}, 1, "");
    assert_merges_to((struct input[]){{"a", 1}, {"bc", 10}, {"d", 100}, {0}}, 111, "");
}

static void a_process_read_twice_counts_once(void **state)
{
    (void)state;
    assert_merges_to((struct input[]){{"ab", 1}, {"ab", 1}, {0}}, 1, "");
    assert_merges_to((struct input[]){{"ab", 1}, {"c", 10}, {"b", 100}, {0}}, 11, "");
}

static void the_more_complete_input_wins_in_either_order(void **state)
{
    (void)state;
    assert_merges_to((struct input[]){{"a", 1, 50}, {"z", 10}, {"a", 100, 90}, {0}}, 110, "");
    assert_merges_to((struct input[]){{"a", 100, 90}, {"z", 10}, {"a", 1, 50}, {0}}, 110, "");
    assert_merges_to((struct input[]){{"a", 1, 50}, {"a", 100}, {"z", 10}, {0}}, 110, "");
    assert_merges_to((struct input[]){{"a", 1}, {"b", 10}, {"abc", 100}, {0}}, 100, "");
}

static void windows_add_up_unless_they_overlap(void **state)
{
    (void)state;
    assert_merges_to((struct input[]){{"a", 1, 20, 10}, {"a", 10, 30, 20}, {0}}, 11, "");
    assert_merges_to((struct input[]){{"a", 1, 20, 10}, {"a", 10, 30, 15}, {0}}, 1,
                     "overlapping-input");
    assert_merges_to((struct input[]){{"a", 1, 20, 10}, {"a", 10}, {0}}, 10, "");
}

static void what_is_left_out_is_a_gap(void **state)
{
    struct ais_profile *merged;

    (void)state;
    assert_merges_to((struct input[]){{"ab", 1}, {"bc", 10}, {0}}, 1, "overlapping-input");
    assert_merges_to((struct input[]){{"a", 1}, {NULL, 10}, {0}}, 1, "unreadable-input");
    assert_int_equal(ais_profile_merge(make, (struct input[]){{NULL}}, 1, &merged), AIS_DAMAGED);
    assert_string_equal(ais_error_message(), "input 0 is cut short");
    assert_null(merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_processes_add_up),
        cmocka_unit_test(a_process_read_twice_counts_once),
        cmocka_unit_test(the_more_complete_input_wins_in_either_order),
        cmocka_unit_test(windows_add_up_unless_they_overlap),
        cmocka_unit_test(what_is_left_out_is_a_gap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
