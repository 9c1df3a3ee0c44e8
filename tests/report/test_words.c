#include <ais-stats/words.h>

#include "../unit.h"

static void numbers_keep_three_digits(void **state)
{
    (void)state;
    assert_string_equal(ais_bytes(999).text, "999 B");
    assert_string_equal(ais_bytes(1536).text, "1.50 KiB");
    assert_string_equal(ais_bytes(1000).text, "1000 B");
    assert_string_equal(ais_bytes(10239).text, "10.0 KiB");
    assert_string_equal(ais_bytes((1 << 20) - 1).text, "1.00 MiB");
    assert_string_equal(ais_bytes(AIS_UNKNOWN - 1).text, "16.0 EiB");
    assert_string_equal(ais_duration(999600).text, "1.00 ms");
    assert_string_equal(ais_duration(245000000000).text, "4m 05s");
    assert_string_equal(ais_duration(7380000000000).text, "2h 03m");
    assert_string_equal(ais_count(1234567).text, "1,234,567");
    assert_string_equal(ais_count(AIS_UNKNOWN - 1).text, "18,446,744,073,709,551,614");
    assert_string_equal(ais_rate(3 << 20, 2000000000).text, "1.50 MiB/s");
    assert_string_equal(ais_percent(61, 100).text, "61%");
}

static void zero_little_and_unknown_differ(void **state)
{
    (void)state;
    assert_string_equal(ais_bytes(0).text, "0");
    assert_string_equal(ais_bytes(AIS_UNKNOWN).text, "?");
    assert_string_equal(ais_duration(AIS_UNKNOWN).text, "?");
    assert_string_equal(ais_percent(0, 1000).text, "0");
    assert_string_equal(ais_percent(1, 1000).text, "<1%");
    assert_string_equal(ais_rate(1, 0).text, "?");
}

static void long_text_loses_its_middle(void **state)
{
    char buffer[64];

    (void)state;
    assert_int_equal(ais_printable(buffer, sizeof(buffer), "/data/train/shard-7.tar", 18), 18);
    assert_string_equal(buffer, "/data/...ard-7.tar");
    assert_int_equal(ais_printable(buffer, 13, "/data/train/shard-7.tar", 0), 12);
    assert_string_equal(buffer, "/dat...7.tar");
    assert_int_equal(ais_printable(buffer, 3, "a\xff", 0), 1);
    assert_string_equal(buffer, "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_three_digits),
        cmocka_unit_test(zero_little_and_unknown_differ),
        cmocka_unit_test(long_text_loses_its_middle),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
