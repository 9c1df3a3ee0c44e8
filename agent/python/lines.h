/* From an instruction to its line, by a code object's table. Safe in a signal handler. */
#pragma once

#include "platform/memory.h"
#include "python/layouts.h"

/* `table` is the bytes object; `index` counts two-byte code units. 0 if it has no line. */
uint32_t python_line(const struct python_layout *layout, struct window *window, uintptr_t table,
                     int32_t first_line, int64_t index);
