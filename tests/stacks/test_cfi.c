/* The .eh_frame parser, on entries written out by hand from the DWARF standard. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "registers.h"
#include "unwind/cfi.h"

enum {
    ENTRY_ADDRESS = 0x9000,
    START = 0x1000,
    SIZE = 0x20000,
    SP = REGISTER_STACK,
    FP = REGISTER_FRAME,
    RA = 15, /* any column may hold the return address */
};

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

/* Version 1, "zR", factors 1 and -8, pointers relative in 4 bytes; CFA = SP + 8, RA at CFA - 8. */
static const uint8_t usual_common[] = {
    18, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, RA, 1, 0x1b, 0x0c, SP, 8, 0x80 + RA, 1,
};

struct entry {
    uint8_t bytes[128];
    size_t length;
};

static struct entry entry_with(const uint8_t *instructions, size_t count)
{
    const int32_t header[] = {(int32_t)count + 13, 0x104, START - (ENTRY_ADDRESS + 8), SIZE};
    struct entry entry = {.length = sizeof(header) + 1 + count};

    memcpy(entry.bytes, header, sizeof(header));
    memcpy(entry.bytes + sizeof(header) + 1, instructions, count);
    return entry;
}

/* From copies of the exact size, so that a sanitizer sees any read beyond them. */
static struct rule rule_from(const uint8_t *common, size_t common_bytes, struct entry entry,
                             uint64_t pc)
{
    uint8_t *common_copy = memcpy(malloc(common_bytes + !common_bytes), common, common_bytes);
    uint8_t *entry_copy = memcpy(malloc(entry.length + !entry.length), entry.bytes, entry.length);
    struct rule rule = cfi_rule((struct bytes){common_copy, common_bytes, 0x8f00},
                                (struct bytes){entry_copy, entry.length, ENTRY_ADDRESS}, pc);

    free(common_copy);
    free(entry_copy);
    return rule;
}

static struct rule rule_at(struct entry entry, uint64_t offset)
{
    return rule_from(usual_common, sizeof(usual_common), entry, START + offset);
}

static void assert_cfa(struct rule rule, unsigned number, int offset)
{
    assert_int_equal(rule.kind, RULE_DIRECT);
    assert_int_equal(rule.cfa_register, number);
    assert_int_equal(rule.cfa_offset, offset);
}

static void assert_place(struct rule rule, enum column column, enum place place, int where)
{
    assert_int_equal(rule.place[column], place);
    assert_int_equal(rule.where[column], where);
}

/* Pushes the frame register, switches to it at 4, and has an epilogue from 0x14 to 0x15. */
static struct entry framed_function(void)
{
    return entry_with(BYTES(0x41, 0x0e, 16, 0x80 + FP, 2, 0x43, 0x0d, FP, 0x50, 0x0a, 0x0c, SP, 8,
                            0xc0 + FP, 0x41, 0x0b));
}

static void each_row_starts_at_its_own_address(void **state)
{
    struct entry entry = framed_function();

    (void)state;
    assert_cfa(rule_at(entry, 0), SP, 8);
    assert_place(rule_at(entry, 0), COLUMN_RETURN, PLACE_CFA, -8);
    assert_place(rule_at(entry, 0), COLUMN_FRAME, PLACE_REGISTER, FP);
    assert_cfa(rule_at(entry, 1), SP, 16);
    assert_place(rule_at(entry, 3), COLUMN_FRAME, PLACE_CFA, -16);
    assert_cfa(rule_at(entry, 4), FP, 16);
    assert_cfa(rule_at(entry, 0x14), SP, 8);
    assert_place(rule_at(entry, 0x14), COLUMN_FRAME, PLACE_REGISTER, FP);
    assert_cfa(rule_at(entry, 0x15), FP, 16);
    assert_place(rule_at(entry, SIZE - 1), COLUMN_FRAME, PLACE_CFA, -16);
    assert_int_equal(rule_at(entry, SIZE).kind, RULE_NONE);
    assert_int_equal(rule_at(entry, -1).kind, RULE_NONE);
    assert_int_equal(cfi_common_address((struct bytes){entry.bytes, entry.length, ENTRY_ADDRESS}),
                     0x8f00);
}

static void long_advances_and_large_frames(void **state)
{
    struct entry entry = entry_with(BYTES(0x02, 200, 0x0e, 0x80, 0x80, 0x40, 0x03, 0x00, 0x10, 0x13,
                                          0x7c, 0x04, 0, 0, 1, 0, 0x11, FP, 0x7f));

    (void)state;
    assert_cfa(rule_at(entry, 199), SP, 8);
    assert_cfa(rule_at(entry, 200), SP, 1 << 20);
    assert_cfa(rule_at(entry, 200 + 0x1000), SP, 32);
    assert_place(rule_at(entry, 200 + 0x11000), COLUMN_FRAME, PLACE_CFA, 8);
}

static void a_realigned_stack_is_found_through_memory(void **state)
{
    struct rule gcc =
        rule_at(entry_with(BYTES(0x0f, 3, 0x70 + FP, 0x78, 0x06, 0x10, FP, 2, 0x70 + FP, 0)), 0);
    struct rule openssl = rule_at(entry_with(BYTES(0x0f, 5, 0x70 + SP, 40, 0x06, 0x23, 8)), 0);

    (void)state;
    assert_int_equal(gcc.kind, RULE_INDIRECT);
    assert_int_equal(gcc.cfa_register, FP);
    assert_int_equal(gcc.cfa_offset, -8);
    assert_place(gcc, COLUMN_FRAME, PLACE_FRAME, 0);
    assert_int_equal(openssl.kind, RULE_INDIRECT);
    assert_int_equal(openssl.cfa_offset, 40);
    assert_int_equal(openssl.cfa_addend, 8);
}

static void a_plt_stub_has_pushed_from_its_eleventh_byte(void **state)
{
    struct entry entry = entry_with(BYTES(0x0f, 11, 0x70 + SP, 8, 0x70 + REGISTER_PC, 0, 0x3f, 0x1a,
                                          0x3b, 0x2a, 0x33, 0x24, 0x22));

    (void)state;
    if (REGISTER_PC > 31)
        skip();
    assert_cfa(rule_at(entry, 0x20 + 10), SP, 8);
    assert_cfa(rule_at(entry, 0x20 + 11), SP, 16);
}

static void return_addresses_elsewhere(void **state)
{
    const uint8_t signal[] = {14, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 'S', 0, 1, 0x78, RA, 1, 0x1b};

    (void)state;
    assert_int_equal(rule_at(entry_with(BYTES(0x07, RA)), 0).kind, RULE_OUTERMOST);
    assert_place(rule_at(entry_with(BYTES(0x09, RA, 5)), 0), COLUMN_RETURN, PLACE_REGISTER, 5);
    assert_place(rule_at(entry_with(BYTES(0x09, RA, 99)), 0), COLUMN_RETURN, PLACE_UNKNOWN, 0);
    assert_int_equal(rule_from(signal, sizeof(signal), framed_function(), START).kind, RULE_SIGNAL);
}

static void what_cannot_be_followed_is_no_rule(void **state)
{
    (void)state;
    assert_int_equal(rule_at(entry_with(BYTES(0x0b)), 0).kind, RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x0a, 0x0a, 0x0a, 0x0a, 0x0a)), 0).kind, RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x3f, 0)), 0).kind, RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x0c, 99, 8)), 0).kind, RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x0e, 0x80, 0x80, 0x80, 0x80, 0x10)), 0).kind,
                     RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x0f, 1, 0x22)), 0).kind, RULE_NONE);
    assert_int_equal(rule_at(entry_with(BYTES(0x0f, 9, 0x30)), 0).kind, RULE_NONE);
}

static void an_entry_cut_short_is_right_or_silent(void **state)
{
    struct entry whole = framed_function();
    unsigned answers = 0;

    (void)state;
    for (struct entry cut = whole; cut.length-- > 0;) {
        for (unsigned offset = 0; offset < 0x18; offset++) {
            struct rule expected = rule_at(whole, offset), rule = rule_at(cut, offset);

            if (rule.kind != RULE_NONE && ++answers)
                assert_memory_equal(&rule, &expected, sizeof(rule));
        }
    }
    assert_true(answers > 0);
}

static void damaged_entries_give_registers_that_exist(void **state)
{
    unsigned seed = 1;

    (void)state;
    for (unsigned round = 0; round < 100000; round++) {
        uint8_t common[sizeof(usual_common)];
        struct entry entry = framed_function();

        memcpy(common, usual_common, sizeof(common));
        if (round % 4 == 0)
            common[rand_r(&seed) % sizeof(common)] = rand_r(&seed);
        for (unsigned i = 0; i < 3; i++)
            entry.bytes[rand_r(&seed) % entry.length] = rand_r(&seed);

        struct rule rule = rule_from(common, sizeof(common), entry, START + round % 32);

        if (rule.kind == RULE_DIRECT || rule.kind == RULE_INDIRECT)
            assert_in_range(rule.cfa_register, 0, REGISTER_COUNT - 1);
        for (unsigned column = 0; column < COLUMNS; column++) {
            if (rule.place[column] == PLACE_REGISTER)
                assert_in_range(rule.where[column], 0, REGISTER_COUNT - 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_starts_at_its_own_address),
        cmocka_unit_test(long_advances_and_large_frames),
        cmocka_unit_test(a_realigned_stack_is_found_through_memory),
        cmocka_unit_test(a_plt_stub_has_pushed_from_its_eleventh_byte),
        cmocka_unit_test(return_addresses_elsewhere),
        cmocka_unit_test(what_cannot_be_followed_is_no_rule),
        cmocka_unit_test(an_entry_cut_short_is_right_or_silent),
        cmocka_unit_test(damaged_entries_give_registers_that_exist),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
