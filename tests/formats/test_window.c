#include "support.h"

static void add_reads(struct ais_profile *profile, const char *path, uint64_t reads)
{
    struct ais_file file = {path, .kind = AIS_KIND_FILE, .read = {reads, 4096 * reads}};
    struct ais_distribution sizes = {
        0, profile_add(profile, AIS_FILES, &file), AIS_OP_READ, AIS_KIND_FILE, {80, 1, &reads}};

    profile_add(profile, AIS_DISTRIBUTIONS, &sizes);
}

/* A parent that runs on, a child that ended at once, and a point of the timeline every 100 ns. */
static struct ais_profile *snapshot_at(uint64_t now_ns)
{
    struct ais_profile *profile = profile_new();
    ais_id run = profile_add(profile, AIS_RUNS,
                             &(struct ais_run){1, .process = 1, .start_ns = 100, .end_ns = now_ns});
    struct ais_process parent = {
        1, 0, run, .start_ns = 100, .end_ns = now_ns, .usage.user_ns = now_ns / 2};
    struct ais_process child = {
        2, 1, run, .state = AIS_EXITED, .start_ns = 110, .end_ns = 120, .usage.user_ns = 9};

    profile_add(profile, AIS_PROCESSES, &parent);
    profile_add(profile, AIS_PROCESSES, &child);
    for (uint64_t time_ns = 150; time_ns < now_ns; time_ns += 100)
        profile_add(profile, AIS_POINTS, &(struct ais_point){1, time_ns});
    profile_gap(profile, "mapped-file", 1, "a file is mapped");
    return profile;
}

static const struct ais_file *file_at(const struct ais_profile *profile, const char *path)
{
    return ais_profile_row(profile, AIS_FILES,
                           profile_find(profile, AIS_FILES, &(struct ais_file){path}));
}

static void a_window_holds_only_what_happened_in_it(void **state)
{
    struct ais_profile *earlier = snapshot_at(600);
    struct ais_profile *later = snapshot_at(1000);
    struct ais_profile *window;

    (void)state;
    add_reads(earlier, "/warm-up", 50);
    add_reads(earlier, "/data", 10);
    add_reads(earlier, "/stuck", 1);
    /* In another order, so that ids differ. */
    add_reads(later, "/stuck", 1);
    add_reads(later, "/new", 2);
    add_reads(later, "/data", 17);
    add_reads(later, "/warm-up", 50);
    profile_add(later, AIS_CALLS,
                &(struct ais_call){1, .op = AIS_OP_READ, .file = 1, .elapsed_ns = 700});
    assert_int_equal(ais_profile_window(sealed(earlier), sealed(later), &window), AIS_OK);

    const struct ais_totals *totals = ais_profile_totals(window);
    assert_int_equal(totals->start_ns, 600);
    assert_int_equal(totals->elapsed_ns, 400);
    assert_int_equal(totals->cpu_ns, 200);
    assert_int_equal(totals->read.bytes, 9 * 4096);
    assert_null(file_at(window, "/warm-up"));
    assert_int_equal(file_at(window, "/data")->read.ops, 7);
    assert_int_equal(ais_profile_count(window, AIS_PROCESSES), 1);
    assert_int_equal(ais_profile_count(window, AIS_POINTS), 4);
    assert_int_equal(ais_profile_count(window, AIS_GAPS), 1);
    assert_true(((const struct ais_run *)ais_profile_row(window, AIS_RUNS, 1))->window);

    ais_id data = profile_find(window, AIS_FILES, file_at(window, "/data"));
    const struct ais_call *call = ais_profile_row(window, AIS_CALLS, 1);
    assert_int_equal(
        ais_histogram_count(
            &ais_profile_distribution(window, 0, data, AIS_OP_READ, AIS_KIND_FILE)->size),
        7);
    assert_ptr_equal(ais_profile_row(window, AIS_FILES, call->file), file_at(window, "/stuck"));
    ais_profile_free(earlier);
    ais_profile_free(later);
    ais_profile_free(window);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_window_holds_only_what_happened_in_it)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
