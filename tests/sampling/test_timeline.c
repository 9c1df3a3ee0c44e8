/* The agent's timeline over a week, on a pretended clock and segment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "platform/clock.h"
#include "publish/writer.h"
#include "rprof/sampling.h"
#include "sampling/timeline.h"
#include "sampling/usage.h"

static const uint64_t second = 1000000000, week = 7 * 24 * 3600 * 1000000000ULL;

static struct {
    struct rprof_header header;
    struct rprof_point points[2048];
} memory;
static size_t points_taken;
static uint64_t now_ns;
static struct writer writer;

struct segment segment;
struct clock clock_state;

uint64_t clock_synchronize(void)
{
    return now_ns;
}

void usage_read(struct rprof_usage *usage, unsigned detail)
{
    *usage = (struct rprof_usage){.time_ns = now_ns, .resident_bytes = detail};
}

void usage_publish(const struct rprof_usage *usage)
{
    assert_int_equal(usage->time_ns, now_ns);
}

struct writer *writer_first(void)
{
    return &writer;
}

rprof_ref segment_ref(const void *record)
{
    return (rprof_ref)((const char *)record - (const char *)&memory);
}

void *segment_records(unsigned type, uint32_t stride, uint32_t count, enum need need)
{
    (void)type, (void)stride, (void)need;
    assert_in_range(points_taken += count, 0, countof(memory.points));
    return &memory.points[points_taken - count];
}

void *segment_find(unsigned type)
{
    return type == RPROF_POINTS && points_taken ? memory.points : NULL;
}

static int by_time(const void *left, const void *right)
{
    uint64_t a = ((const struct rprof_point *)left)->usage.time_ns;
    uint64_t b = ((const struct rprof_point *)right)->usage.time_ns;

    return (a > b) - (a < b);
}

/* A byte is read each second. */
static void run_until(uint64_t end_ns)
{
    for (; now_ns < end_ns; now_ns += second) {
        writer.read_bytes++;
        timeline_poll(now_ns);
    }
}

static void a_week_with_an_exec_stays_bounded_and_even(void **state)
{
    (void)state;
    segment.header = &memory.header;
    for (unsigned i = 0; i < SEGMENT_EXTENTS; i++)
        segment.origins[i] = (char *)&memory;
    timeline_process_starts(0);
    run_until(week / 2);
    writer.read_bytes++;
    timeline_before_exec();

    writer.read_bytes = 0;
    timeline_process_starts(now_ns);
    now_ns += second;
    run_until(week);

    assert_int_equal(points_taken, 512);
    qsort(memory.points, points_taken, sizeof(memory.points[0]), by_time);
    assert_in_range(memory.points[0].usage.time_ns, 0, second);
    assert_in_range(memory.points[points_taken - 1].usage.time_ns, week - week / 256, week);
    for (const struct rprof_point *point = memory.points; point < memory.points + 512; point++) {
        assert_int_equal(point->check, rprof_point_check(point));
        assert_int_equal(point->read_bytes, point->usage.time_ns / second + 1);
        if (point > memory.points)
            assert_in_range(point->usage.time_ns - point[-1].usage.time_ns, 1, week / 200);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_week_with_an_exec_stays_bounded_and_even),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
