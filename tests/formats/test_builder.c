#include "support.h"

#include "profile/column.h"
#include "rprof/buckets.h"
#include "view/fields.h"

#include <errno.h>
#include <stdio.h>

static int set_up(void **state)
{
    *state = profile_new();
    return 0;
}

static int tear_down(void **state)
{
    ais_profile_free(*state);
    return 0;
}

static void rows_are_found_by_key_and_never_move(void **state)
{
    const struct ais_file *first = NULL;
    char path[32];

    for (ais_id id = 1; id <= 5000; id++) {
        snprintf(path, sizeof path, "/data/%u", id);
        assert_int_equal(profile_intern(*state, AIS_FILES, &(struct ais_file){path, .size = id}),
                         id);
        first = first ? first : ais_profile_row(*state, AIS_FILES, 1);
    }
    assert_ptr_equal(ais_profile_row(*state, AIS_FILES, 1), first);
    for (ais_id id = 1; id <= 5000; id++) {
        snprintf(path, sizeof path, "/data/%u", id);
        assert_int_equal(profile_find(*state, AIS_FILES, &(struct ais_file){path}), id);
        assert_int_equal(((const struct ais_file *)ais_profile_row(*state, AIS_FILES, id))->size,
                         id);
    }
    assert_int_equal(profile_find(*state, AIS_FILES, &(struct ais_file){"/data/0"}), 0);
    assert_null(ais_profile_row(*state, AIS_FILES, 0));
    assert_null(ais_profile_row(*state, AIS_FILES, 5001));
    assert_null(ais_profile_row(*state, 1000, 1));
}

static void each_column_combines_by_its_rule(void **state)
{
    struct ais_process earlier = {
        7,
        .command = "a",
        .executable = "/bin/a",
        .exit_code = 3,
        .start_ns = 50,
        .end_ns = 90,
        .read = {.bytes = 10, .ops = UINT64_MAX - 5},
        .usage = {.user_ns = AIS_UNKNOWN, .system_ns = 4, .major_faults = AIS_UNKNOWN}};
    struct ais_process later = {
        7,
        .command = "b",
        .exit_code = -1,
        .end_ns = 70,
        .read = {.bytes = 5, .ops = 100},
        .usage = {.user_ns = 0, .system_ns = AIS_UNKNOWN, .major_faults = AIS_UNKNOWN}};

    profile_add(*state, AIS_PROCESSES, &earlier);

    const struct ais_process *sum =
        ais_profile_row(*state, AIS_PROCESSES, profile_add(*state, AIS_PROCESSES, &later));
    assert_string_equal(sum->command, "b");
    assert_string_equal(sum->executable, "/bin/a");
    assert_string_equal(sum->host, "");
    assert_int_equal(sum->exit_code, 3);
    assert_int_equal(sum->start_ns, 50);
    assert_int_equal(sum->end_ns, 90);
    assert_int_equal(sum->read.bytes, 15);
    assert_int_equal(sum->read.ops, AIS_UNKNOWN - 1);
    assert_int_equal(sum->usage.user_ns, 0);
    assert_int_equal(sum->usage.system_ns, 4);
    assert_int_equal(sum->usage.major_faults, AIS_UNKNOWN);
}

static void quantiles_are_the_floors_of_the_right_buckets(void **state)
{
    struct ais_distribution *row =
        profile_edit(*state, AIS_DISTRIBUTIONS,
                     profile_intern(*state, AIS_DISTRIBUTIONS, &(struct ais_distribution){0}));

    assert_int_equal(ais_histogram_quantile(&row->size, 0.5), AIS_UNKNOWN);
    profile_count(*state, &row->size, rprof_bucket(4096, RPROF_ALL_BUCKETS), 49);
    profile_count(*state, &row->size, rprof_bucket(1 << 20, RPROF_ALL_BUCKETS), 1);
    profile_count(*state, &row->size, rprof_bucket(3, RPROF_ALL_BUCKETS), 50);
    assert_int_equal(ais_histogram_count(&row->size), 100);
    assert_int_equal(ais_histogram_quantile(&row->size, 0), 3);
    assert_int_equal(ais_histogram_quantile(&row->size, 0.5), 3);
    assert_int_equal(ais_histogram_quantile(&row->size, 0.51), 4096);
    assert_int_equal(ais_histogram_quantile(&row->size, 0.99), 4096);
    assert_int_equal(ais_histogram_quantile(&row->size, 1), 1 << 20);
}

static void equal_gaps_add_up(void **state)
{
    profile_gap(*state, "lost", 2, "%d were lost", 1);
    profile_gap(*state, "lost", 3, "1 were %s", "lost");
    profile_gap(*state, "lost", 1, "others were lost");
    assert_int_equal(ais_profile_count(*state, AIS_GAPS), 2);
    assert_int_equal(((const struct ais_gap *)ais_profile_row(*state, AIS_GAPS, 1))->count, 5);
}

static void names_cover_every_value(void **state)
{
    (void)state;
    assert_string_equal(ais_op_name(AIS_OP_WAIT), "wait");
    assert_string_equal(ais_op_name(AIS_OP_WAIT + 1), "unknown");
    assert_string_equal(ais_interface_name(AIS_VIA_GPU_DIRECT_ASYNC), "gpu_direct_async");
    assert_string_equal(ais_kind_name(AIS_KIND_OTHER), "other");
    assert_string_equal(ais_state_name(AIS_GONE), "gone");
    assert_string_equal(ais_errno_name(ESTALE), "ESTALE");
    assert_string_equal(ais_errno_name(-1), "unknown");
}

/* What lookup, saving and the formats take for granted of every part's tables. */
static void every_schema_is_well_formed(void **state)
{
    unsigned ordered = 0;
    unsigned defined = 0;

    (void)state;
    for (unsigned table = 0; table < AIS_TABLE_LIMIT; table++)
        defined += schema_of(table) != NULL;
    for (const struct schema *const *each = schemas_in_order(); *each; each++, ordered++) {
        const struct schema *schema = *each;

        assert_ptr_equal(schema_named(schema->name), schema);
        assert_in_range(schema->row_bytes, 1, SCHEMA_ROW_BYTES);
        for (const struct column *column = schema->columns; column->name; column++) {
            assert_ptr_equal(schema_column(schema, column->name), column);
            assert_in_range(column - schema->columns, 0, ROW_FIELDS / 2);
            assert_in_range(column->offset, 0, schema->row_bytes - 1);
            assert_true(column->help && *column->help);
            assert_true(column->type != COLUMN_ID || schema_of(column->refers_to));
            assert_true(column->type != COLUMN_HISTOGRAM || column->rule == RULE_SUM);
        }
    }
    assert_int_equal(ordered, defined);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(rows_are_found_by_key_and_never_move, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_column_combines_by_its_rule, set_up, tear_down),
        cmocka_unit_test_setup_teardown(quantiles_are_the_floors_of_the_right_buckets, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(equal_gaps_add_up, set_up, tear_down),
        cmocka_unit_test(names_cover_every_value),
        cmocka_unit_test(every_schema_is_well_formed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
