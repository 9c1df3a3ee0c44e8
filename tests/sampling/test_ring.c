#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "rprof/ring.h"

enum {
    SLOTS = 16,
    WRITERS = 3,
    RECORDS_EACH = 200000,
};

struct ring {
    uint64_t head;
    struct rprof_ring_slot slots[SLOTS];
};

static void put(struct ring *ring, uint64_t ticket)
{
    struct rprof_record record = {.time_ns = ticket, .pc = ~ticket, .execution_mask = ticket * 3};

    rprof_ring_put(&ring->slots[ticket % SLOTS], ticket, &record);
}

/* Whatever is received must be whole, and that ticket's. */
static enum rprof_verdict get(const struct ring *ring, uint64_t ticket)
{
    struct rprof_record record;
    enum rprof_verdict verdict = rprof_ring_get(&ring->slots[ticket % SLOTS], ticket, &record);

    if (verdict == RPROF_RECEIVED)
        assert_true(record.time_ns == ticket && record.pc == ~ticket &&
                    record.execution_mask == ticket * 3);
    return verdict;
}

static void an_overwritten_record_is_lost(void **state)
{
    struct ring ring = {0};

    (void)state;
    assert_int_equal(get(&ring, 0), RPROF_PENDING);
    put(&ring, 0);
    assert_int_equal(get(&ring, 0), RPROF_RECEIVED);
    assert_int_equal(get(&ring, SLOTS), RPROF_PENDING);
    put(&ring, SLOTS);
    assert_int_equal(get(&ring, 0), RPROF_LOST);
    assert_int_equal(get(&ring, SLOTS), RPROF_RECEIVED);
}

static void a_late_writer_spoils_nothing(void **state)
{
    struct ring ring = {0};

    (void)state;
    put(&ring, SLOTS + 1);
    put(&ring, 1);
    assert_int_equal(get(&ring, 1), RPROF_LOST);
    assert_int_equal(get(&ring, SLOTS + 1), RPROF_RECEIVED);
}

static void a_dead_writer_holds_nobody_up(void **state)
{
    struct ring ring = {.slots[2].state = 2 * 2 + 1};

    (void)state;
    assert_int_equal(get(&ring, 2), RPROF_PENDING);
    put(&ring, SLOTS + 2);
    put(&ring, SLOTS + 3);
    assert_int_equal(get(&ring, SLOTS + 2), RPROF_LOST);
    assert_int_equal(get(&ring, SLOTS + 3), RPROF_RECEIVED);
}

static void *write_many(void *argument)
{
    struct ring *ring = argument;

    for (int i = 0; i < RECORDS_EACH; i++)
        put(ring, rprof_add_shared(&ring->head, 1));
    return NULL;
}

static void no_record_is_torn_under_hot_writers(void **state)
{
    static struct ring ring;
    pthread_t writers[WRITERS];
    uint64_t received = 0, head;

    (void)state;
    for (int i = 0; i < WRITERS; i++)
        pthread_create(&writers[i], NULL, write_many, &ring);
    /* The oldest records are those that the writers are about to overwrite. */
    while ((head = rprof_load(&ring.head)) < WRITERS * RECORDS_EACH)
        get(&ring, head > SLOTS ? head - SLOTS : 0);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    for (uint64_t ticket = head; ticket < head + SLOTS; ticket++) {
        put(&ring, ticket);
        received += get(&ring, ticket) == RPROF_RECEIVED;
    }
    assert_int_equal(received, SLOTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overwritten_record_is_lost),
        cmocka_unit_test(a_late_writer_spoils_nothing),
        cmocka_unit_test(a_dead_writer_holds_nobody_up),
        cmocka_unit_test(no_record_is_torn_under_hot_writers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
