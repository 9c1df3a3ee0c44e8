/* The tables by which Go's runtime names its own frames, and which stripping leaves: pclntab. */
#pragma once

#include "symbols/source.h"

/* A zeroed one is empty. It points into the file. */
struct go_table {
    struct elf_bytes names;
    struct elf_bytes units; /* for each file of each package, where in `files` its name is */
    struct elf_bytes files;
    struct elf_bytes values; /* numbers that vary with the address, such as lines */
    struct elf_bytes functions;
    struct elf_bytes function_data;
    uint64_t text;
    uint32_t count;
    uint8_t instruction_bytes;
    bool is_before_1_20;
};

/* Of Go 1.18 and later, with 64-bit pointers. */
void go_table_load(struct go_table *table, const struct elf_file *file);

/* As source_frames(). 0 if the address is not in Go's code. */
unsigned go_table_frames(const struct go_table *table, uint64_t address,
                         struct source_frame frames[static DEEPEST_INLINING]);

struct go_frame {
    uint32_t bytes;      /* by which it has lowered the stack pointer so far */
    bool is_outermost;   /* of a goroutine or a thread */
    bool switches_stack; /* so that `bytes` may not lead to its caller */
};

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
