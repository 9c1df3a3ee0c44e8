#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "values.h"

#define REFUSED UINT64_MAX

struct example {
    const char *text;
    uint64_t value;
};

static void check(bool (*parse)(const char *, uint64_t *), const struct example *example)
{
    for (uint64_t value; example->text; example++)
        if ((parse(example->text, &value) ? value : REFUSED) != example->value)
            fail_msg("'%s' was misread", example->text);
}

static void durations(void **state)
{
    (void)state;
    check(parse_duration, (const struct example[]){
                              {"10ms", 10000000},
                              {"1.5s", 1500000000},
                              {"1.5S", 1500000000},
                              {"2", 2000000000},
                              {".25 sec", 250000000},
                              {"2min", 120000000000},
                              {"0", 0},
                              {"", REFUSED},
                              {"-1s", REFUSED},
                              {"1e3", REFUSED},
                              {"0x10", REFUSED},
                              {"1.2.3", REFUSED},
                              {"nan", REFUSED},
                              {"5 parsecs", REFUSED},
                              {"0.1ns", REFUSED},
                              {"999999999d", REFUSED},
                              {NULL},
                          });
}

static void sizes(void **state)
{
    (void)state;
    check(parse_size, (const struct example[]){
                          {"65536", 65536},
                          {"64M", 64 << 20},
                          {"64mib", 64 << 20},
                          {"1.5 KB", 1536},
                          {"M", REFUSED},
                          {"64Mx", REFUSED},
                          {NULL},
                      });
}

static void numbers(void **state)
{
    unsigned number;

    (void)state;
    assert_true(parse_number("2147483647", &number));
    assert_int_equal(number, 2147483647);
    assert_false(parse_number("4294967297", &number)); /* would wrap to 1 */
    assert_false(parse_number("-1", &number));
    assert_false(parse_number("12x", &number));
    assert_false(parse_number("", &number));
}

static void switches(void **state)
{
    static const struct {
        const char *text;
        bool if_on;
        bool if_off;
    } examples[] = {
        {"1", true, true},     {"Yes", true, true}, {"00", false, false},
        {"off", false, false}, {"", true, false},   {"maybe", true, false},
    };

    (void)state;
    for (size_t i = 0; i < sizeof(examples) / sizeof(*examples); i++) {
        setenv("SWITCH", examples[i].text, 1);
        assert_int_equal(switch_is_on("SWITCH", true), examples[i].if_on);
        assert_int_equal(switch_is_on("SWITCH", false), examples[i].if_off);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations),
        cmocka_unit_test(sizes),
        cmocka_unit_test(numbers),
        cmocka_unit_test(switches),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
