/* Which of the interpreter's pages are read without being probed again. */
#include "../unit.h"
#include "python/peek.h"

enum {
    PAGES = 256,
};

static unsigned probes, copies;
static bool readable;
static _Alignas(SMALLEST_PAGE) char pages[PAGES][SMALLEST_PAGE];

bool page_is_readable(uintptr_t address)
{
    probes++;
    return readable && address >= SMALLEST_PAGE;
}

void memory_copy_probed(void *to, uintptr_t address, size_t bytes)
{
    memcpy(to, (const void *)address, bytes);
}

bool memory_read(void *to, uintptr_t address, size_t bytes)
{
    (void)to, (void)address, (void)bytes;
    copies++;
    return false;
}

static int reset(void **state)
{
    static struct peek peek;

    peek = (struct peek){0};
    probes = copies = 0;
    readable = true;
    *state = &peek;
    return 0;
}

static bool can_read(struct peek *peek, const void *address)
{
    uint64_t word;

    return peek_bytes(peek, &word, (uintptr_t)address, sizeof(word));
}

static void the_pages_of_a_deep_stack_are_probed_once(void **state)
{
    for (unsigned i = 0; i < 3 * PAGES; i++)
        assert_true(can_read(*state, pages[i % PAGES]));
    assert_int_equal(probes, PAGES);
}

static void a_page_stays_in_doubt_however_many_signals_come(void **state)
{
    assert_true(can_read(*state, pages[0]));
    readable = false;
    for (unsigned i = 0; i < 3 * SMALLEST_PAGE; i++) {
        peek_doubt_all(*state, true);
        assert_false(can_read(*state, pages[0]));
        assert_false(can_read(*state, (void *)sizeof(uint64_t)));
    }
}

static void a_read_into_the_next_page_probes_that(void **state)
{
    assert_true(can_read(*state, pages[0]));
    readable = false;
    assert_false(can_read(*state, &pages[0][SMALLEST_PAGE - 1]));
}

static void without_a_gil_the_kernel_copies_the_newest_frame(void **state)
{
    struct peek *peek = *state;

    assert_true(can_read(peek, pages[0]));
    peek->wary = true;
    peek_doubt_all(peek, true);
    assert_true(can_read(peek, pages[0]));
    peek_doubt_all(peek, false);
    assert_false(can_read(peek, pages[0]));
    assert_int_equal(copies, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_pages_of_a_deep_stack_are_probed_once, reset),
        cmocka_unit_test_setup(a_page_stays_in_doubt_however_many_signals_come, reset),
        cmocka_unit_test_setup(a_read_into_the_next_page_probes_that, reset),
        cmocka_unit_test_setup(without_a_gil_the_kernel_copies_the_newest_frame, reset),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
