/* The agent's log, in a real segment, over a week of made-up samples. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "sampling/log.h"
#include "unwind/origins.h"

#define MILLISECOND_NS UINT64_C(1000000)
#define DAY_NS (MILLISECOND_NS * 1000 * 86400)

enum {
    CAP_BYTES = 8 << 20,
    DAYS = 7,
};

struct contents {
    uint64_t bytes;
    uint64_t entries;
    uint64_t cpu_ns[DAYS];
    uint64_t longest_ns;
};

rprof_ref origin_marker(struct writer *writer, const char *name)
{
    (void)writer;
    (void)name;
    return 0;
}

/* Under qemu-user, only a segment that has a name can grow. */
static char folder[] = "/tmp/ais-unit-XXXXXX";
static const char segment_name[] = RPROF_FILE_PREFIX "0";

static int set_up(void **state)
{
    int fd = mkdtemp(folder) && !chdir(folder) ? open(segment_name, O_RDWR | O_CREAT, 0600) : -1;

    if (fd < 0 || segment_create(fd, CAP_BYTES, folder))
        return 1;
    close(fd);
    log_process_starts(true);
    *state = writer_claim(1, 0);
    return !*state;
}

static int tear_down(void **state)
{
    (void)state;
    return unlink(segment_name) || rmdir(folder);
}

static void add_entries(struct contents *log, const struct rprof_chunk *chunk, unsigned floor)
{
    uint64_t least_ns = UINT64_C(1) << (floor - 1);

    log->bytes += chunk->bytes;
    for (uint32_t i = 0; i < chunk->count; i++) {
        const struct rprof_log_entry *entry = chunk_record(chunk, i);

        if (entry->check != rprof_log_check(entry) || entry->level < floor)
            continue;
        log->entries++;
        if (entry->kind == RPROF_SAMPLE_CPU)
            log->cpu_ns[entry->end_ns / DAY_NS] += least_ns;
        else if (entry->length_ns > log->longest_ns)
            log->longest_ns = entry->length_ns;
    }
}

static struct contents read_log(void)
{
    struct contents log = {0};
    unsigned floor = 1;

    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        for (uint32_t i = 0; chunk->type == RPROF_LOG && i < chunk->count; i++) {
            const struct rprof_log_entry *entry = chunk_record(chunk, i);

            floor = entry->floor > floor ? entry->floor : floor;
        }
    }
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if (chunk->type == RPROF_LOG)
            add_entries(&log, chunk, floor);
    }
    return log;
}

static void call(struct writer *writer, uint64_t end_ns, uint64_t time_ns)
{
    sample_record(writer,
                  (struct sample){RPROF_SAMPLE_IO, .op = RPROF_OP_SYNC, .count = 1,
                                  .weight = time_ns, .end_ns = end_ns, .length_ns = time_ns});
}

static void a_week_thins_evenly_and_keeps_its_long_events(void **state)
{
    const uint64_t step_ns = 400 * MILLISECOND_NS, long_ns = MILLISECOND_NS * 1000 * 600;

    call(*state, long_ns, long_ns);
    for (uint64_t now_ns = 0; now_ns < DAYS * DAY_NS; now_ns += step_ns) {
        sample_record(*state, (struct sample){RPROF_SAMPLE_CPU, .count = 1, .weight = step_ns,
                                              .end_ns = now_ns});
        /* The next image goes on with the same log. */
        if (now_ns == 3 * DAY_NS)
            log_process_starts(false);
    }

    struct contents log = read_log();
    const struct rprof_sample *cpu = segment_find(RPROF_SAMPLES);

    assert_in_range(log.bytes, 1, CAP_BYTES / 15);
    assert_in_range(log.entries, log.bytes / sizeof(struct rprof_log_entry) / 3, UINT32_MAX);
    for (unsigned day = 0; day < DAYS; day++)
        assert_in_range(log.cpu_ns[day], DAY_NS - DAY_NS / 200, DAY_NS + DAY_NS / 200);
    assert_int_equal(log.longest_ns, long_ns);
    assert_int_equal(cpu[1].weights[RPROF_SAMPLE_CPU], DAYS * DAY_NS);
}

static void ever_slower_calls_take_no_more_room(void **state)
{
    uint64_t kept = 0, fastest_ns = UINT64_MAX;

    for (uint64_t i = 1; i <= 1000; i++)
        call(*state, DAY_NS, i * 1000 * MILLISECOND_NS + DAY_NS / 100);
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        for (uint32_t i = 0; chunk->type == RPROF_SLOW_CALLS && i < chunk->count; i++, kept++) {
            const struct rprof_slow_call *slow = chunk_record(chunk, i);

            fastest_ns = slow->time_ns < fastest_ns ? slow->time_ns : fastest_ns;
        }
    }
    assert_int_equal(kept, SLOW_CALLS_OF_A_SORT);
    assert_int_equal(fastest_ns, (1001 - kept) * 1000 * MILLISECOND_NS + DAY_NS / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_week_thins_evenly_and_keeps_its_long_events),
        cmocka_unit_test(ever_slower_calls_take_no_more_room),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
