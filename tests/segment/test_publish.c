/* The agent's side of a segment: growing, sharing it between threads, and signal handlers. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../unit.h"
#include "platform/clock.h"
#include "platform/next.h"
#include "publish/cells.h"
#include "publish/files.h"

enum {
    CAP_BYTES = 8 << 20,
    THREADS = 4,
    CLAIMS = 2000,
};

static char folder[32], path[64];

static int make_segment(void **state)
{
    (void)state;
    if (!mkdtemp(strcpy(folder, "/tmp/ais-unit-XXXXXX"))) // NOLINT(*insecureAPI.strcpy)
        return -1;
    snprintf(path, sizeof(path), "%s/" RPROF_FILE_PREFIX "%d", folder, getpid());

    FILE *file = fopen(path, "w+");
    int error = file ? segment_create(fileno(file), CAP_BYTES, folder) : -errno;

    if (file)
        fclose(file);
    if (error)
        return error;
    segment.header->owner.pid = getpid();
    segment_publish();
    writer_forget_all();
    return 0;
}

static int remove_segment(void **state)
{
    (void)state;
    return unlink(path) | rmdir(folder);
}

static void *claim_many(void *mark)
{
    for (uint32_t i = 0; i < CLAIMS; i++) {
        uint32_t words = 1 + i * 7 % 100;
        uint64_t *records = segment_records(RPROF_COUNTER_TYPES, 8, words, NEED_ROW);

        for (uint32_t word = 0; records && word < words; word++)
            records[word] += (uintptr_t)mark;
    }
    return NULL;
}

static void threads_never_get_the_same_bytes(void **state)
{
    pthread_t threads[THREADS];
    unsigned claims[THREADS + 1] = {0};

    (void)state;
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, claim_many, (void *)(i + 1));
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        const uint64_t *records = chunk_record(chunk, 0);

        assert_ptr_equal(segment_at(segment_ref(chunk)), chunk);
        if (chunk->type != RPROF_COUNTER_TYPES)
            continue;
        assert_in_range(records[0], 1, THREADS);
        assert_int_equal(records[chunk->count - 1], records[0]);
        claims[records[0]]++;
    }
    for (unsigned i = 1; i <= THREADS; i++)
        assert_int_equal(claims[i], CLAIMS);
}

static void the_least_needed_is_refused_first(void **state)
{
    uint64_t reached[NEED_ESSENTIAL + 1];

    (void)state;
    for (enum need need = NEED_DETAIL; need <= NEED_ESSENTIAL; need++) {
        while (segment_records(RPROF_COUNTER_TYPES, 8, 5, need))
            continue;
        reached[need] = segment.header->used_bytes;
    }
    assert_int_equal(reached[NEED_DETAIL], CAP_BYTES / 4);
    /* The first refusal of a row publishes the gap. */
    assert_in_range(reached[NEED_ROW], CAP_BYTES / 8 * 7, CAP_BYTES / 8 * 7 + 512);
    assert_int_equal(reached[NEED_SUMMARY], CAP_BYTES / 16 * 15);
    assert_int_equal(reached[NEED_ESSENTIAL], CAP_BYTES);

    const struct rprof_gap *gap = segment_find(RPROF_GAPS);

    assert_non_null(gap);
    assert_string_equal(segment_at(gap->id), "segment-full");
}

static struct writer *thread_writer;
static struct outcome block_read = {.op = RPROF_OP_READ, .kind = RPROF_KIND_FILE, .bytes = 4096};
static sigjmp_buf way_out;

__attribute__((noinline)) static struct writer *count_read(void)
{
    struct writer *writer = writer_enter(thread_writer);

    block_read.file = file_named(writer, "/data", 5, RPROF_KIND_FILE);
    cells_count(writer, block_read);
    writer_leave(writer);
    return writer;
}

static void count_and_jump(int signal)
{
    (void)signal;
    siglongjmp(way_out, count_read() == thread_writer ? 2 : 1);
}

__attribute__((noinline)) static void be_interrupted(struct rprof_cell *cell)
{
    struct writer *writer = writer_enter(thread_writer);

    writer_update_begin(writer, &cell->sequence, sizeof(*cell));
    cell->ops++;
    raise(SIGUSR1);
    fail();
}

static void an_update_that_a_handler_jumps_out_of_is_taken_back(void **state)
{
    (void)state;
    thread_writer = writer_claim(1, clock_now());
    count_read();

    struct rprof_cell *cell = segment_find(RPROF_CELLS);

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_and_jump}, NULL);
    switch (sigsetjmp(way_out, 1)) {
    case 0:
        be_interrupted(cell);
        break;
    case 2:
        fail_msg("the handler used the writer that it interrupted");
    }
    assert_int_equal(cell->sequence % 2, 1);
    assert_ptr_equal(count_read(), thread_writer);
    assert_int_equal(cell->ops, 2);
    assert_int_equal(cell->bytes, 2 * 4096);
    assert_int_equal(cell->sequence % 2, 0);
}

static void a_finished_threads_writer_passes_on(void **state)
{
    struct writer *first = writer_claim(1, 1000), *second = writer_claim(2, 1000);

    (void)state;
    assert_ptr_not_equal(first, second);
    writer_release(first, 1500);
    assert_ptr_equal(writer_claim(3, 2000), first);
    assert_int_equal(first->slot->threads, 2);
    assert_int_equal(first->slot->earlier_ns, 500);
}

static void few_paths_have_a_second_record(void **state)
{
    static rprof_ref files[20000];
    struct writer *writer = writer_claim(1, 0);
    unsigned others[3] = {0};
    char name[32];

    (void)state;
    for (unsigned pass = 0; pass < countof(others); pass++) {
        for (unsigned i = 0; i < countof(files); i++) {
            int length = snprintf(name, sizeof(name), "/data/%u", i);
            rprof_ref file = file_named(writer, name, length, RPROF_KIND_FILE);

            assert_string_equal(segment_at(((struct rprof_file *)segment_at(file))->path), name);
            if (!pass)
                files[i] = file;
            others[pass] += file != files[i];
        }
    }
    /* Only those that end the long run of new ones. */
    assert_in_range(others[1], 0, WRITER_UNINDEXED_FILES);
    assert_in_range(others[2], 0, others[1]);
}

static void the_fast_clock_keeps_to_the_kernels(void **state)
{
    const uint64_t slack_ns = 20000, end_ns = clock_exact() + 100000000;

    (void)state;
    for (uint64_t before_ns = 0; before_ns < end_ns;) {
        before_ns = clock_exact();

        uint64_t now_ns = clock_now();

        assert_in_range(now_ns, before_ns - slack_ns, clock_exact() + slack_ns);
    }
}

static void buckets_are_at_most_an_eighth_wide(void **state)
{
    (void)state;
    for (unsigned bucket = 0; bucket + 1 < RPROF_ALL_BUCKETS; bucket++) {
        uint64_t floor = rprof_bucket_floor(bucket), next = rprof_bucket_floor(bucket + 1);

        assert_int_equal(rprof_bucket(floor, RPROF_ALL_BUCKETS), bucket);
        assert_int_equal(rprof_bucket(next - 1, RPROF_ALL_BUCKETS), bucket);
        assert_true(next - floor <= (floor < 8 ? 1 : floor / 8));
    }
    assert_int_equal(rprof_bucket(UINT64_MAX, RPROF_SIZE_BUCKETS), RPROF_SIZE_BUCKETS - 1);
}

static void the_next_definition_is_found_without_dlsym(void **state)
{
    (void)state;
    assert_int_equal(NEXT(getppid)(), getppid());
    assert_null(next_lookup("no_library_defines_this"));
}

#define WITH_SEGMENT(test) cmocka_unit_test_setup_teardown(test, make_segment, remove_segment)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SEGMENT(threads_never_get_the_same_bytes),
        WITH_SEGMENT(the_least_needed_is_refused_first),
        WITH_SEGMENT(an_update_that_a_handler_jumps_out_of_is_taken_back),
        WITH_SEGMENT(a_finished_threads_writer_passes_on),
        WITH_SEGMENT(few_paths_have_a_second_record),
        cmocka_unit_test(the_fast_clock_keeps_to_the_kernels),
        cmocka_unit_test(buckets_are_at_most_an_eighth_wide),
        cmocka_unit_test(the_next_definition_is_found_without_dlsym),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
