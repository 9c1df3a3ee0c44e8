/* Structs that a client knows as smaller or larger than the library does. */
#include <ais-stats/target.h>
#include <string.h>
#include <unistd.h>

#include "../unit.h"
#include "base/sized.h"

struct older {
    size_t size;
    uint64_t first;
};

struct newer {
    size_t size;
    uint64_t first;
    uint64_t second;
};

static void what_an_older_client_lacks_is_zero(void **state)
{
    struct newer memory = {sizeof(struct older), 1, 2}, ours = {9, 9, 9};

    (void)state;
    assert_int_equal(sized_take_options(&ours, sizeof(ours), &memory, "newer"), AIS_OK);
    assert_memory_equal(&ours, (&(struct newer){sizeof(ours), 1, 0}), sizeof(ours));
    assert_int_equal(sized_take_options(&ours, sizeof(ours), NULL, "newer"), AIS_OK);
    assert_int_equal(ours.first, 0);
}

static void a_newer_option_is_refused_only_if_it_is_set(void **state)
{
    struct {
        struct ais_target_options known;
        uint64_t added;
    } options = {{.size = sizeof(options), .no_stacks = true}};
    struct ais_target *target;

    (void)state;
    assert_int_equal(ais_target_attach(getpid(), &options.known, &target), AIS_OK);
    ais_target_close(target);
    options.added = UINT64_C(1) << 63;
    assert_int_equal(ais_target_attach(getpid(), &options.known, &target), AIS_UNSUPPORTED);
    assert_non_null(strstr(ais_error_message(), "ais_target_options needs a newer"));
}

static void a_size_that_was_not_set_is_refused(void **state)
{
    static const size_t sizes[] = {0, sizeof(size_t) - 1, 4097, SIZE_MAX};
    struct older ours;

    (void)state;
    for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++)
        assert_int_equal(sized_take_options(&ours, sizeof(ours), &sizes[i], "older"),
                         AIS_INVALID_ARGUMENT);
}

static void a_result_fills_exactly_the_clients_size(void **state)
{
    struct newer theirs = {9, 9, 9};

    (void)state;
    sized_copy(&theirs, sizeof(struct older), &(struct newer){1, 2, 3}, sizeof(struct newer));
    assert_memory_equal(&theirs, (&(struct newer){1, 2, 9}), sizeof(theirs));
    sized_copy(&theirs, sizeof(theirs), &(struct older){4, 5}, sizeof(struct older));
    assert_memory_equal(&theirs, (&(struct newer){4, 5, 0}), sizeof(theirs));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_an_older_client_lacks_is_zero),
        cmocka_unit_test(a_newer_option_is_refused_only_if_it_is_set),
        cmocka_unit_test(a_size_that_was_not_set_is_refused),
        cmocka_unit_test(a_result_fills_exactly_the_clients_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
