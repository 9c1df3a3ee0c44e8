/*
 * Reading _Py_DebugOffsets. It is a run of sections, each a structure's size and then offsets
 * within it. Every release has inserted offsets and whole sections, so a section is found by what
 * is constant in it, and not by its position.
 */
#include <stddef.h>
#include <string.h>

#include "cpython/layout.h"

enum {
    WORD = sizeof(uint64_t),
    LONGEST_SECTION = 24,
    SMALLEST_INTERPRETER = 4096,

    /* In words, before the first section that may have moved. */
    VERSION = 1,
    FREE_THREADED = 2,
    RUNTIME_INTERPRETERS = 5,
};

struct parser {
    const uint64_t *at;
    const uint64_t *last; /* where a section may start */
    struct cpython_layout *layout;
    bool failed;
};

typedef bool test(const uint64_t *words, const struct cpython_layout *layout);

static bool find(struct parser *parser, test *matches)
{
    for (const uint64_t *at = parser->at; at <= parser->last; at++) {
        if (matches(at, parser->layout)) {
            parser->at = at;
            return true;
        }
    }
    return false;
}

static const uint64_t *require(struct parser *parser, test *matches)
{
    parser->failed |= !find(parser, matches);
    return parser->at;
}

/* The offset of a field of that many bytes, which must be aligned and end within `limit`. */
static uint16_t field(struct parser *parser, uint64_t offset, unsigned bytes, uint64_t limit)
{
    bool is_sound = offset < ABSENT && offset % bytes == 0 && offset + bytes <= limit;

    parser->failed |= !is_sound;
    return is_sound ? (uint16_t)offset : 0;
}

/* size, id, next, threads_head */
static bool is_interpreter(const uint64_t *words, const struct cpython_layout *layout)
{
    (void)layout;
    return words[0] >= SMALLEST_INTERPRETER;
}

/* ceval_gil, gil_runtime_state, and that one's enabled, locked and holder */
static bool is_gil(const uint64_t *words, const struct cpython_layout *layout)
{
    uint64_t start = words[1] + (layout->free_threaded ? WORD : 0);

    return words[3] == start + offsetof(struct cpython_gil, locked) &&
           words[4] == start + offsetof(struct cpython_gil, last_holder);
}

/* size, prev, next, interp, current_frame */
static bool is_thread(const uint64_t *words, const struct cpython_layout *layout)
{
    (void)layout;
    return words[1] == 0 && words[2] == THREAD_NEXT && words[3] == THREAD_INTERPRETER;
}

/* thread_id, native_thread_id, datastack_chunk, status */
static bool is_thread_id(const uint64_t *words, const struct cpython_layout *layout)
{
    return words[1] == words[0] + WORD && words[2] > words[1] && words[3] < layout->thread_frame;
}

/* size, previous, executable, instr_ptr, localsplus, owner; from 3.14 stackpointer, tlbc_index */
static bool is_frame(const uint64_t *words, const struct cpython_layout *layout)
{
    (void)layout;
    return words[1] == WORD && words[2] == 0 && words[4] < words[0];
}

/* size, filename, name, qualname, linetable, firstlineno, three more, co_code_adaptive, co_tlbc */
static bool is_code(const uint64_t *words, const struct cpython_layout *layout)
{
    return words[0] > layout->frame_locals + (uint64_t)WORD && words[9] < words[0];
}

/* size, ob_type; then the size of a type */
static bool is_object(const uint64_t *words, const struct cpython_layout *layout)
{
    return words[0] == (layout->free_threaded ? 32 : 16) && words[1] == words[0] - WORD;
}

/* size, state, length, asciiobject_size */
static bool is_string(const uint64_t *words, const struct cpython_layout *layout)
{
    return words[1] == layout->object_header + (uint64_t)STRING_STATE &&
           words[2] == layout->object_header && words[3] > words[1] && words[3] < words[0];
}

/* size, gi_name, gi_iframe, gi_frame_state */
static bool is_generator(const uint64_t *words, const struct cpython_layout *layout)
{
    return words[1] == layout->object_header + (uint64_t)WORD && words[2] < words[0] &&
           words[2] - words[3] <= WORD;
}

static void parse_interpreter(struct parser *parser)
{
    struct cpython_layout *layout = parser->layout;
    const uint64_t *words = require(parser, is_interpreter);

    layout->interpreter_next = field(parser, words[2], WORD, words[0]);
    layout->interpreter_threads = field(parser, words[3], WORD, words[0]);
    layout->interpreter_gil = field(parser, *require(parser, is_gil), WORD, words[0]);
    layout->gil_start = layout->free_threaded ? WORD : 0;
}

static void parse_thread(struct parser *parser)
{
    struct cpython_layout *layout = parser->layout;
    const uint64_t *words = require(parser, is_thread);

    layout->thread_bytes = field(parser, words[0], WORD, ABSENT);
    layout->thread_frame = field(parser, words[4], WORD, THREAD_HEADER_BYTES);
    parser->at += 5;
    words = require(parser, is_thread_id);
    layout->thread_id = field(parser, words[0], WORD, THREAD_HEADER_BYTES);
    layout->thread_native_id = field(parser, words[1], WORD, THREAD_HEADER_BYTES);
}

static void parse_frame(struct parser *parser)
{
    struct cpython_layout *layout = parser->layout;
    const uint64_t *words = require(parser, is_frame);
    uint16_t bytes = field(parser, words[4], WORD, FRAME_HEADER_BYTES);

    layout->frame_locals = layout->frame_bytes = bytes;
    layout->frame_previous = field(parser, words[1], WORD, bytes);
    layout->frame_code = field(parser, words[2], WORD, bytes);
    layout->frame_globals = field(parser, 3 * (uint64_t)WORD, WORD, bytes);
    layout->frame_instruction = field(parser, words[3], WORD, bytes);
    layout->frame_owner = field(parser, words[5], 1, bytes);
    layout->frame_stack_top =
        field(parser, layout->minor >= 14 ? words[6] : words[3] + WORD, WORD, bytes);
    if (layout->free_threaded && layout->minor >= 14)
        layout->frame_copy_index = field(parser, words[7], sizeof(int32_t), bytes);
    parser->at += 6;
}

static void parse_code(struct parser *parser)
{
    struct cpython_layout *layout = parser->layout;
    const uint64_t *words = require(parser, is_code);
    uint16_t bytes = field(parser, words[9], WORD, CODE_HEADER_BYTES), tail = bytes;

    layout->code_instructions = layout->code_bytes = bytes;
    layout->code_file = field(parser, words[1], WORD, bytes);
    layout->code_name = field(parser, words[3], WORD, bytes);
    layout->code_line_table = field(parser, words[4], WORD, bytes);
    layout->code_first_line = field(parser, words[5], sizeof(int32_t), bytes);
    if (layout->frame_copy_index != ABSENT)
        layout->code_copies = tail = field(parser, words[10], WORD, bytes);
    /* It is not published, and has only co_extra after it. */
    layout->code_first_traceable = field(parser, tail - 2 * (uint64_t)WORD, sizeof(int32_t), bytes);
    parser->at += 10;
}

static void parse_objects(struct parser *parser)
{
    enum {
        SHARED_KEYS_AFTER_TYPE = 464,
        GENERATOR_FRAME = 56,
        GENERATOR_STATE = 51,
    };
    struct cpython_layout *layout = parser->layout;
    const uint64_t *words = require(parser, is_object);

    layout->object_header = field(parser, words[0], WORD, 64);
    layout->type_shared_keys = field(parser, words[2] + SHARED_KEYS_AFTER_TYPE, WORD, ABSENT);

    words = require(parser, is_string);
    layout->ascii_content = field(parser, words[3], WORD, 128);
    layout->wide_content = layout->ascii_content + 2 * WORD;
    layout->string_width_shift = layout->free_threaded && layout->minor >= 14 ? 8 : 2;

    /* 3.13 does not publish these. */
    layout->generator_frame = layout->object_header + GENERATOR_FRAME;
    layout->generator_state = layout->object_header + GENERATOR_STATE;
    if (layout->minor >= 14 && find(parser, is_generator)) {
        layout->generator_frame = field(parser, parser->at[2], WORD, 256);
        layout->generator_state = field(parser, parser->at[3], 1, layout->generator_frame);
    }
}

bool cpython_published_layout(struct cpython_layout *layout,
                              const uint64_t words[DEBUG_OFFSET_WORDS])
{
    static void (*const sections[])(struct parser *) = {
        parse_interpreter, parse_thread, parse_frame, parse_code, parse_objects,
    };
    struct parser parser = {words + RUNTIME_INTERPRETERS + 1,
                            words + DEBUG_OFFSET_WORDS - LONGEST_SECTION, layout};

    if (memcmp(words, "xdebugpy", WORD) != 0 || words[VERSION] >> 24 != 3 ||
        words[FREE_THREADED] > 1)
        return false;
    *layout = (struct cpython_layout){
        .minor = (uint8_t)(words[VERSION] >> 16),
        .free_threaded = words[FREE_THREADED],
        .runtime_interpreters = field(&parser, words[RUNTIME_INTERPRETERS], WORD, words[3]),
        .runtime_gil = ABSENT,
        .thread_call = ABSENT,
        .call_previous = ABSENT,
        .call_frame = ABSENT,
        .frame_is_entry = ABSENT,
        .frame_copy_index = ABSENT,
        .code_copies = ABSENT,
    };
    for (size_t i = 0; i < sizeof(sections) / sizeof(*sections) && !parser.failed; i++)
        sections[i](&parser);
    return !parser.failed && layout->minor >= 13;
}
