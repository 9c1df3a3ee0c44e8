/* The agent's table of stacks, in a real segment, under more than it has room for. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "sampling/log.h"
#include "sampling/stacks.h"
#include "unwind/origins.h"

enum {
    CAP_BYTES = 8 << 20,
    MARKER = 8,
    FILES = 200000,
};

struct table {
    uint64_t bytes;
    uint64_t records;
    uint64_t io_ns;
    uint64_t io_ns_of_file;
};

rprof_ref origin_marker(struct writer *writer, const char *name)
{
    return writer && name ? MARKER : 0;
}

/* Under qemu-user, only a segment that has a name can grow. Its owner's pid is left at 0. */
static char folder[] = "/tmp/ais-unit-XXXXXX";
static const char segment_name[] = RPROF_FILE_PREFIX "0";

static int enter_folder(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_folder(void **state)
{
    (void)state;
    return unlink(segment_name) || rmdir(folder);
}

static int make_segment(void **state)
{
    int fd = open(segment_name, O_RDWR | O_CREAT | O_TRUNC, 0600);

    writer_forget_all();
    stacks_process_starts();
    assert_int_equal(segment_create(fd, CAP_BYTES, folder), 0);
    close(fd);
    log_process_starts(true);
    *state = writer_claim(1, 0);
    return !*state;
}

static struct table survey(rprof_ref file)
{
    struct table table = {0};

    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if (chunk->type == RPROF_FRAMES || chunk->type == RPROF_SAMPLES)
            table.bytes += chunk->bytes;
        for (uint32_t i = 0; chunk->type == RPROF_SAMPLES && i < chunk->count; i++) {
            const struct rprof_sample *sample = chunk_record(chunk, i);

            table.records++;
            table.io_ns += sample->weights[RPROF_SAMPLE_IO];
            table.io_ns_of_file += sample->object == file ? sample->weights[RPROF_SAMPLE_IO] : 0;
        }
    }
    return table;
}

static void wait_on(struct writer *writer, rprof_ref stack, rprof_ref file)
{
    sample_record(writer, (struct sample){RPROF_SAMPLE_IO, stack, file, RPROF_OP_READ, 1, 1});
}

static void stacks_share_their_callers(void **state)
{
    struct stack walk = {.count = 2, .frames = {{.address = 20}, {.address = 10}}};
    rprof_ref first = stack_intern(*state, &walk);

    assert_int_equal(stack_intern(*state, &walk), first);
    walk.frames[0].address = 30;

    const struct rprof_frame *one = segment_at(first),
                             *other = segment_at(stack_intern(*state, &walk));

    assert_true(one->address == 20 && other->address == 30);
    assert_int_equal(one->caller, other->caller);
    assert_int_equal(one->caller, stack_push(*state, 0, 0, 10));
}

static void the_same_frame_under_another_caller_is_another_stack(void **state)
{
    struct stack walk = {.count = 2, .frames = {{.address = 20}, {.address = 10}}};
    rprof_ref first = stack_intern(*state, &walk);

    walk.frames[1].address = 11;

    rprof_ref second = stack_intern(*state, &walk);

    assert_int_equal(second, stack_push(*state, stack_push(*state, 0, 0, 11), 0, 20));
    walk.frames[1].address = 10;
    assert_int_equal(stack_intern(*state, &walk), first);
}

static void many_files_leave_room_for_a_late_hot_one(void **state)
{
    rprof_ref stack = stack_push(*state, 0, 0, 10), hot = (FILES + 1) * 24;

    for (rprof_ref file = 1; file <= FILES; file++)
        wait_on(*state, stack, file * 24);
    for (int i = 0; i < 1000; i++)
        wait_on(*state, stack, hot);

    struct table table = survey(hot);

    assert_in_range(table.records, 8192, 8200);
    assert_int_equal(table.io_ns, FILES + 1000);
    assert_in_range(table.io_ns_of_file, 999, 1000);
}

static void a_full_table_keeps_the_innermost_frame_and_every_weight(void **state)
{
    struct stack walk = {.count = 8};
    rprof_ref stack = 0;

    for (uint64_t i = 0; i < 100000; i++) {
        walk.frames[0].address = i % 100;
        walk.frames[7].address = i;
        wait_on(*state, stack = stack_intern(*state, &walk), 0);
    }

    const struct rprof_frame *innermost = segment_at(stack);

    assert_int_equal(innermost->address, 99);
    assert_int_equal(((const struct rprof_frame *)segment_at(innermost->caller))->origin, MARKER);
    assert_int_equal(survey(0).io_ns, 100000);
    assert_in_range(survey(0).bytes, CAP_BYTES / 4, CAP_BYTES / 16 * 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(stacks_share_their_callers, make_segment),
        cmocka_unit_test_setup(the_same_frame_under_another_caller_is_another_stack, make_segment),
        cmocka_unit_test_setup(many_files_leave_room_for_a_late_hot_one, make_segment),
        cmocka_unit_test_setup(a_full_table_keeps_the_innermost_frame_and_every_weight,
                               make_segment),
    };

    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
