#include "support.h"

#include "base/counts.h"
#include "view/view.h"

/* Each letter is a function, and the outermost comes first. A capital is its second line. */
static void add_sample(struct ais_profile *profile, const char *letters, uint64_t cpu_ns,
                       uint64_t io_ns)
{
    struct ais_sample sample = {.op = io_ns ? AIS_OP_READ : 0, .cpu_ns = cpu_ns, .io_ns = io_ns};

    for (; *letters; letters++) {
        char name[] = {(char)(*letters | 0x20), '\0'};
        ais_id function = profile_intern(profile, AIS_FUNCTIONS, &(struct ais_function){name});
        struct ais_location location = {function, *letters == *name ? 1 : 2};
        struct ais_frame frame = {sample.stack, profile_intern(profile, AIS_LOCATIONS, &location)};

        sample.stack = profile_intern(profile, AIS_FRAMES, &frame);
    }
    profile_add(profile, AIS_SAMPLES, &sample);
}

static const struct ais_function *function(const struct ais_profile *profile, const char *name)
{
    return ais_profile_row(profile, AIS_FUNCTIONS,
                           profile_find(profile, AIS_FUNCTIONS, &(struct ais_function){name}));
}

static void recursion_counts_once(void **state)
{
    struct ais_profile *profile = profile_new();

    (void)state;
    add_sample(profile, "mfff", 1, 0);
    add_sample(profile, "mfgF", 10, 0);
    add_sample(profile, "mg", 100, 1000);
    add_sample(profile, "", 10000, 0);
    sealed(profile);
    assert_int_equal(function(profile, "m")->total_cpu_ns, 111);
    assert_int_equal(function(profile, "m")->self_cpu_ns, 0);
    assert_int_equal(function(profile, "m")->total_io_ns, 1000);
    assert_int_equal(function(profile, "f")->total_cpu_ns, 11);
    assert_int_equal(function(profile, "f")->self_cpu_ns, 11);
    assert_int_equal(function(profile, "f")->total_io_ns, 0);
    assert_int_equal(function(profile, "g")->total_cpu_ns, 110);
    assert_int_equal(function(profile, "g")->self_io_ns, 1000);

    const struct ais_location *hottest =
        ais_profile_row(profile, AIS_LOCATIONS, function(profile, "f")->hottest);
    assert_int_equal(hottest->line, 2);
    assert_int_equal(hottest->total_cpu_ns, 10);
    ais_profile_free(profile);
}

static void totals_are_of_storage_alone(void **state)
{
    struct ais_profile *profile = profile_new();
    ais_id mount = profile_intern(profile, AIS_MOUNTS, &(struct ais_mount){"/"});

    (void)state;
    profile_add(profile, AIS_FILES, &(struct ais_file){"/a", mount, AIS_KIND_FILE, .read = {1, 1}});
    profile_add(profile, AIS_FILES,
                &(struct ais_file){"/a", 0, AIS_KIND_DIRECTORY, .metadata = {{4}}});
    profile_add(profile, AIS_FILES,
                &(struct ais_file){"/dev/b", 0, AIS_KIND_BLOCK, .read = {1, 10}});
    profile_add(profile, AIS_FILES,
                &(struct ais_file){"/fifo", mount, AIS_KIND_PIPE, .read = {1, 100}});

    const struct ais_totals *totals = ais_profile_totals(sealed(profile));
    const struct ais_mount *root = ais_profile_row(profile, AIS_MOUNTS, mount);
    assert_int_equal(totals->read.bytes, 11);
    assert_int_equal(totals->kind_read[AIS_KIND_PIPE].bytes, 100);
    assert_int_equal(totals->metadata[0].ops, 4);
    assert_int_equal(root->read.bytes, 1);
    assert_int_equal(root->metadata.ops, 4);
    ais_profile_free(profile);
}

static void elapsed_is_the_span_and_the_peak_the_largest(void **state)
{
    struct ais_profile *profile = profile_new();

    (void)state;
    for (uint64_t i = 1; i <= 3; i++) {
        struct ais_process process = {i, .start_ns = 100 * i, .end_ns = 1000 + i,
                                      .usage = {.user_ns = 900, .peak_resident_bytes = 8 - i}};
        profile_add(profile, AIS_PROCESSES, &process);
    }

    const struct ais_totals *totals = ais_profile_totals(sealed(profile));
    assert_int_equal(totals->elapsed_ns, 903);
    assert_int_equal(totals->cpu_ns, 2700);
    assert_int_equal(totals->usage.peak_resident_bytes, 7);
    ais_profile_free(profile);
}

static void the_whole_distribution_is_the_threads_sum(void **state)
{
    struct ais_profile *profile = profile_new();
    struct ais_distribution row = {1, 0, AIS_OP_READ, AIS_KIND_FILE, {20, 1, &(uint64_t){5}}};

    (void)state;
    profile_add(profile, AIS_DISTRIBUTIONS, &row);
    row.thread = 2;
    profile_add(profile, AIS_DISTRIBUTIONS, &row);
    row.thread = 0;
    row.file = 1;
    profile_add(profile, AIS_DISTRIBUTIONS, &row);

    const struct ais_distribution *whole =
        ais_profile_distribution(sealed(profile), 0, 0, AIS_OP_READ, AIS_KIND_BLOCK);
    assert_int_equal(ais_histogram_count(&whole->size), 10);
    ais_profile_free(profile);
}

static void the_launched_process_leads_and_cycles_are_broken(void **state)
{
    /* Each is a key and its parent's. 5 and 6 claim each other. */
    static const uint64_t family[][2] = {{5, 6}, {6, 5}, {3, 2}, {4, 1}, {2, 1}, {1, 99}};
    static const uint64_t order[] = {1, 2, 3, 4, 6, 5};
    static const uint32_t depths[] = {0, 1, 2, 1, 0, 1};
    struct ais_profile *profile = profile_new();
    ais_id run = profile_intern(profile, AIS_RUNS, &(struct ais_run){1, .process = 6});
    struct view view;

    (void)state;
    for (size_t i = 0; i < 6; i++) {
        uint64_t start_ns = family[i][0] == 1 ? 900 : 10 * family[i][0];

        profile_add(profile, AIS_PROCESSES,
                    &(struct ais_process){family[i][0], family[i][1], run, .start_ns = start_ns});
    }
    assert_int_equal(view_open(&view, sealed(profile), NULL), AIS_OK);
    assert_int_equal(view_count(&view, AIS_PROCESSES), 6);
    for (ais_id i = 0; i < 6; i++) {
        assert_int_equal(((const struct ais_process *)view_row(&view, AIS_PROCESSES, i))->key,
                         order[i]);
        assert_int_equal(view.depths[view.tables[AIS_PROCESSES].ids[i]], depths[i]);
    }
    view_close(&view);
    ais_profile_free(profile);
}

static void the_parts_of_thread_time_do_not_overlap(void **state)
{
    struct time_split sampled = time_split(1000, 500, 400, 100);
    struct time_split unsampled = time_split(350, 340, 120, 0);

    (void)state;
    assert_int_equal(sampled.cpu_ns, 400);
    assert_int_equal(sampled.other_ns, 200);
    assert_int_equal(unsampled.cpu_ns, 230);
    assert_int_equal(unsampled.other_ns, 0);
    assert_int_equal(time_split(350, AIS_UNKNOWN, 120, 0).other_ns, AIS_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_once),
        cmocka_unit_test(totals_are_of_storage_alone),
        cmocka_unit_test(elapsed_is_the_span_and_the_peak_the_largest),
        cmocka_unit_test(the_whole_distribution_is_the_threads_sum),
        cmocka_unit_test(the_launched_process_leads_and_cycles_are_broken),
        cmocka_unit_test(the_parts_of_thread_time_do_not_overlap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
