/*
 * Where a build of CPython keeps what a walk reads. Offsets are the same on every 64-bit processor;
 * a field that a build lacks is ABSENT.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ABSENT = UINT16_MAX,

    /* From the end of an object's header, in every version. */
    OBJECT_TYPE = -8,
    OBJECT_LENGTH = 0,
    BYTES_CONTENT = 16,
    STRING_HASH = 8,
    STRING_STATE = 16,
    LIST_ITEMS = 8,
    SET_MASK = 16,
    SET_TABLE = 24,
    DICT_KEYS = 16,
    TYPE_NAME = 8,
    TYPE_OBJECT_BYTES = 16,
    TYPE_FLAGS = 152,
    TYPE_BASE = 240,
    TYPE_DICT_OFFSET = 272,

    /* In a string's state, from its width on. */
    STRING_WIDTH = 7,
    STRING_COMPACT = 1 << 3,
    STRING_ASCII = 1 << 4,

    THREAD_NEXT = 8,
    THREAD_INTERPRETER = 16,

    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C_STACK = 3, /* or any greater */

    /* No field that is read lies beyond these. */
    CODE_HEADER_BYTES = 320,
    FRAME_HEADER_BYTES = 112,
    THREAD_HEADER_BYTES = 256,
};

struct cpython_layout {
    uint8_t minor;
    bool free_threaded;
    uint16_t object_header;

    uint16_t runtime_interpreters;
    uint16_t runtime_gil;
    uint16_t interpreter_next;
    uint16_t interpreter_threads;
    uint16_t interpreter_gil; /* a pointer */
    uint16_t gil_start;       /* of struct cpython_gil, in either */

    uint16_t thread_id;
    uint16_t thread_native_id;
    uint16_t thread_frame;
    uint16_t thread_call; /* the record that each call of the evaluator keeps on the C stack */
    uint16_t thread_bytes;
    uint16_t call_previous;
    uint16_t call_frame;

    uint16_t frame_previous;
    uint16_t frame_code;
    uint16_t frame_globals;
    uint16_t frame_instruction; /* a pointer; an index where the instructions are ABSENT */
    uint16_t frame_is_entry;
    uint16_t frame_owner;
    uint16_t frame_copy_index; /* which of the code's thread-local copies it runs */
    uint16_t frame_stack_top;
    uint16_t frame_locals;
    uint16_t frame_bytes; /* that a walk reads */

    uint16_t code_name;
    uint16_t code_file;
    uint16_t code_first_line;
    uint16_t code_line_table;
    uint16_t code_first_traceable;
    uint16_t code_copies;
    uint16_t code_instructions;
    uint16_t code_bytes; /* that a walk reads */

    uint16_t generator_frame; /* a pointer, where the state is ABSENT */
    uint16_t generator_state;
    uint16_t type_shared_keys;

    uint16_t string_width_shift;
    uint16_t ascii_content;
    uint16_t wide_content;
};

/* CPython's struct _gil_runtime_state. */
struct cpython_gil {
    unsigned long interval;
    uintptr_t last_holder; /* a thread state */
    int locked;
    unsigned long switch_number;
    pthread_cond_t condition;
    pthread_mutex_t mutex;
    pthread_cond_t switch_condition;
    pthread_mutex_t switch_mutex;
};

/* Of CPython 3.`minor`, for those that do not publish theirs. False if it is not known. */
bool cpython_fixed_layout(struct cpython_layout *layout, unsigned minor);

enum {
    DEBUG_OFFSET_WORDS = 192,
};

/* From the start of _PyRuntime, from 3.13 on. False if those are no sound offsets. */
bool cpython_published_layout(struct cpython_layout *layout,
                              const uint64_t words[DEBUG_OFFSET_WORDS]);
