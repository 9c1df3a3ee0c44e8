/* The table of requests in flight. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "async/requests.h"
#include "platform/kernel.h"

static void *live_table;

void *kernel_map(size_t bytes)
{
    return live_table = calloc(1, bytes);
}

void kernel_unmap(void *pages, size_t bytes)
{
    (void)bytes;
    free(pages);
}

static void add(struct requests *requests, uint64_t key, unsigned op, rprof_ref file,
                uint32_t length)
{
    struct request *request = requests_new(requests, key, 0);

    assert_non_null(request);
    request->op = op;
    request->file = file;
    request->length = length;
    requests_insert(requests, request);
}

static struct request take(struct requests *requests, uint64_t key, int64_t result)
{
    struct request *found = requests_match(requests, key, result);

    assert_non_null(found);

    struct request copy = *found;

    requests_remove(requests, found);
    return copy;
}

static int free_table(void **state)
{
    (void)state;
    free(live_table);
    return 0;
}

static void keeps_every_key_as_it_grows(void **state)
{
    struct requests requests = {0};
    const uint32_t count = 10007;

    (void)state;
    for (uint32_t i = 0; i < count; i++)
        add(&requests, (uint64_t)i << 12, RPROF_OP_READ, i + 1, 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t scattered = i * 131 % count;
        struct request request = take(&requests, (uint64_t)scattered << 12, 1);

        assert_int_equal(request.file, scattered + 1);
        assert_int_equal(request.flags, 0);
        assert_null(requests_match(&requests, (uint64_t)scattered << 12, 1));
    }
    assert_int_equal(requests.count, 0);
}

static void twins_come_out_in_order_and_in_no_doubt(void **state)
{
    struct requests requests = {0};

    (void)state;
    for (uint32_t i = 1; i <= 500; i++)
        add(&requests, 0, RPROF_OP_READ, 8, i);
    for (uint32_t i = 1; i <= 500; i++) {
        struct request request = take(&requests, 0, 1);

        assert_int_equal(request.length, i);
        assert_int_equal(request.flags, 0);
    }
}

static void a_result_goes_to_the_request_that_it_fits(void **state)
{
    struct requests requests = {0};

    (void)state;
    add(&requests, 7, RPROF_OP_NONE, 0, 0);
    add(&requests, 7, RPROF_OP_READ, 8, 100);
    assert_false(requests_match(&requests, 7, 100)->flags & REQUEST_ESTIMATED);
    add(&requests, 7, RPROF_OP_WRITE, 16, 4096);
    assert_int_equal(take(&requests, 7, 3000).op, RPROF_OP_WRITE);
    assert_true(take(&requests, 7, 100).flags & REQUEST_ESTIMATED);
    assert_int_equal(take(&requests, 7, -62).op, RPROF_OP_NONE);
}

static void refuses_requests_past_its_limit(void **state)
{
    struct requests requests = {0};

    (void)state;
    for (uint64_t key = 0; key < REQUESTS_LIMIT; key++)
        add(&requests, key, RPROF_OP_READ, 8, 1);
    assert_null(requests_new(&requests, 0, 0));
    requests_clear(&requests);
    add(&requests, 0, RPROF_OP_READ, 8, 1);
    assert_null(requests_match(&requests, 1, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(keeps_every_key_as_it_grows, free_table),
        cmocka_unit_test_teardown(twins_come_out_in_order_and_in_no_doubt, free_table),
        cmocka_unit_test_teardown(a_result_goes_to_the_request_that_it_fits, free_table),
        cmocka_unit_test_teardown(refuses_requests_past_its_limit, free_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
