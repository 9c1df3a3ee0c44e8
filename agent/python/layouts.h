/*
 * Where each version of CPython keeps what a walk reads. Offsets are the same on every 64-bit
 * processor; a field that a version lacks is ABSENT.
 */
#pragma once

#include <stdint.h>

enum {
    ABSENT = UINT8_MAX,

    /* The same in every version. */
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    BYTES_CONTENT = 32,
    STRING_HASH = 24,
    STRING_STATE = 32,
    STRING_WIDTH_SHIFT = 2,
    STRING_COMPACT = 1 << 5,
    STRING_ASCII = 1 << 6,
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C_STACK = 3,

    /* No field that is read lies beyond these. */
    CODE_HEADER_BYTES = 192,
    FRAME_HEADER_BYTES = 104,
};

struct python_layout {
    uint8_t minor;

    uint8_t thread_id;
    uint8_t thread_frame;
    uint8_t thread_call; /* the record that each call of the evaluator keeps on the C stack */
    uint8_t call_previous;
    uint8_t call_frame;

    uint8_t frame_previous;
    uint8_t frame_code;
    uint8_t frame_instruction; /* a pointer; an index where the instructions are ABSENT */
    uint8_t frame_is_entry;
    uint8_t frame_owner;

    uint8_t code_name;
    uint8_t code_file;
    uint8_t code_first_line;
    uint8_t code_line_table;
    uint8_t code_first_traceable;
    uint8_t code_instructions;

    uint8_t ascii_content;
    uint8_t wide_content;
};

/* Of CPython 3.`minor`; NULL if it is not known. */
const struct python_layout *python_layout(unsigned minor);
