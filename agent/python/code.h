/* From a code object and an instruction to a published frame. Safe in a signal handler. */
#pragma once

#include <limits.h>

#include "platform/memory.h"
#include "python/interpreter.h"
#include "python/layouts.h"
#include "unwind/memo.h"
#include "unwind/unwind.h"

/* One writer's means of reading the interpreter. */
struct python_reader {
    struct writer *writer;
    const struct interpreter *interpreter;
    struct memo *memo;
    struct peek peek;
    uint8_t code[CODE_HEADER_BYTES]; /* a copy of the latest */
    uintptr_t code_address;
    struct window window;
    char path[PATH_MAX];
    char name[512];
};

/* False unless there is a code object at that address. */
bool code_read(struct python_reader *reader, uintptr_t address);

/* For the latest code_read(). False if it has no name, or the segment no room. */
bool code_frame(struct python_reader *reader, int64_t index, struct frame *frame);

/* From an instruction to its line, by a code object's table. Safe in a signal handler. */

/* `table` is the bytes object; `index` counts two-byte code units. 0 if it has no line. */
uint32_t python_line(const struct python_layout *layout, struct window *window, uintptr_t table,
                     int32_t first_line, int64_t index);
