/* The walker of Python's frames, on memory that holds anything but Python. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "cpython/objects.h"
#include "outside/python_state.h"

enum {
    WORDS = 8192,
    MOST_COPIES = 200000,
};

static const char *const type_names[] = {
    "coroutine", "_asyncio.Task", "_asyncio.FutureIter", "_GatheringFuture", "list",
    "set",       "Queue",         "TaskGroup",           "Server",           "StreamReader",
};

/* As CPython 3.14 publishes them. */
static const uint64_t published[DEBUG_OFFSET_WORDS] = {
    0x7970677562656478,
    0x030e00f0, /* "xdebugpy", and the version */
    0,
    316616,
    784,
    808,
    225864,
    7280,
    7272,
    7344,
    7360,
    7408,
    7688,
    7672,
    7680,
    16,
    7784,
    0,
    7800,
    7792,
    7992,
    0,
    832,
    0,
    8,
    16,
    72,
    152,
    160,
    232,
    32,
    88,
    8,
    0,
    56,
    80,
    74,
    64,
    0,
    216,
    112,
    120,
    128,
    136,
    68,
    52,
    96,
    104,
    208,
    0,
    16,
    8,
    416,
    24,
    88,
    168,
    40,
    32,
    16,
    40,
    24,
    16,
    200,
    24,
    40,
    32,
    48,
    32,
    40,
    24,
    16,
    32,
    16,
    24,
    40,
    16,
    32,
    64,
    32,
    16,
    40,
    264,
    192,
    160,
    24,
    72,
    67,
    0,
    8,
    24,
    304,
    8076,
};

static uint64_t heap[WORDS];

/* Mostly pointers into itself, so that every list has circles and every object some type. */
static void fill_heap(unsigned *seed)
{
    for (size_t i = 0; i < WORDS; i++) {
        unsigned draw = (unsigned)rand_r(seed), other = (unsigned)rand_r(seed);

        if (draw % 16 < 10)
            heap[i] = (uintptr_t)&heap[other % (draw & 16 ? 64 : WORDS)];
        else if (draw % 16 < 13)
            heap[i] = (uintptr_t)type_names[other % (sizeof(type_names) / sizeof(*type_names))];
        else
            heap[i] = draw % 16 == 13 ? UINT64_MAX - other % 2 : other % 256;
    }
}

static void read_everything(struct python *python, uintptr_t start)
{
    struct cpython_reader *reader = &python->reader;
    struct cpython_chain chain = cpython_chain_of(reader, start, true);
    struct cpython_link link;
    char text[16];

    for (unsigned i = 0; i < 8 && cpython_follow(reader, &chain, &link); i++) {
        if (link.has_code)
            python_name_frame(python, &link);
    }
    cpython_string(reader, start, text, sizeof(text));
    assert_non_null(memchr(text, '\0', sizeof(text)));
    cpython_attribute(reader, start, "_name");

    uint64_t copies = reader->copies;

    cpython_find_awaits(reader, &python->awaits, start, 0);
    assert_in_range(python->awaits.count, 0, AWAIT_FRAMES);
    assert_in_range(reader->copies - copies, 0, MOST_COPIES);
}

static void any_memory_is_read_within_bounds(void **state)
{
    struct subject subject = {getpid()};
    unsigned seed = 1;

    (void)state;
    subject_list(&subject);
    subject_open(&subject);

    struct python *python = subject.python = calloc(1, sizeof(*python));

    python->memory.subject = &subject;
    python->reader.python = &python->cpython;
    python->reader.memory = &python->memory;
    for (unsigned round = 0; round < 60; round++) {
        unsigned minor = 8 + round % 6, threads = 0;

        assert_true(minor < 13 ? cpython_fixed_layout(&python->cpython.layout, minor)
                               : cpython_published_layout(&python->cpython.layout, published));
        fill_heap(&seed);
        python_memory_forget(&python->memory);
        python->awaits = (struct cpython_awaits){0};
        python->cpython.runtime = (uintptr_t)heap;
        python->cpython.code_type = (uintptr_t)&heap[round];
        for (struct cpython_thread thread = {0}; cpython_next_thread(&python->reader, &thread);)
            assert_in_range(++threads, 1, MOST_COPIES);
        for (size_t i = 0; i < 256; i++)
            read_everything(python, (uintptr_t)&heap[i]);
    }
    subject_close(&subject);
    free(subject.tasks);
}

static void a_damaged_offset_is_refused_or_stays_within_its_copy(void **state)
{
    static const uint64_t damages[] = {0, 3, 8, 200, 4096, 65528, 1ULL << 32, UINT64_MAX - 7};
    struct cpython_layout layout;
    unsigned refusals = 0;

    (void)state;
    for (size_t i = 0; i < DEBUG_OFFSET_WORDS * (sizeof(damages) / sizeof(*damages)); i++) {
        uint64_t words[DEBUG_OFFSET_WORDS];

        memcpy(words, published, sizeof(words));
        words[i % DEBUG_OFFSET_WORDS] = damages[i / DEBUG_OFFSET_WORDS];
        if (!cpython_published_layout(&layout, words)) {
            refusals++;
            continue;
        }
        assert_in_range(layout.frame_bytes, layout.frame_instruction + 8, FRAME_HEADER_BYTES);
        assert_in_range(layout.frame_owner, 0, layout.frame_bytes - 1);
        assert_in_range(layout.code_bytes, layout.code_name + 8, CODE_HEADER_BYTES);
        assert_in_range(layout.code_first_traceable, 0, layout.code_bytes - 4);
        assert_in_range(layout.thread_id, 0, THREAD_HEADER_BYTES - 8);
    }
    assert_true(refusals > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_memory_is_read_within_bounds),
        cmocka_unit_test(a_damaged_offset_is_refused_or_stays_within_its_copy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
