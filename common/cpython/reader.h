/*
 * Reading CPython's memory, from inside the process or from outside. Nothing in this folder
 * allocates, locks or trusts what it reads, and all of it is safe in a signal handler.
 */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "cpython/layout.h"

/*
 * The agent and libstats each define this, in the header that CPYTHON_MEMORY names, with:
 *
 * cpython_memory_copy(memory, to, address, bytes)   any memory; returns how many bytes it could
 * cpython_memory_peek(memory, to, address, bytes)   all or none, of what the walked thread holds
 * cpython_memory_vouch(memory, frame, code, layout) what was peeked there was a whole frame
 */
struct cpython_memory;

/* An interpreter that is loaded in a process. */
struct cpython {
    struct cpython_layout layout;
    uintptr_t code_type;
    uintptr_t runtime; /* _PyRuntime */
    size_t runtime_bytes;
    uintptr_t evaluator; /* _PyEval_EvalFrameDefault */
    size_t evaluator_bytes;
    uintptr_t evaluator_callers[16]; /* return addresses that it has been seen with */
};

/* Starts zeroed, but for the first two. */
struct cpython_reader {
    const struct cpython *python;
    struct cpython_memory *memory;
    uint64_t copies;
    bool is_foreign; /* the chain that is being read */

    /* The latest code object, and its names once they have been asked for. */
    uintptr_t code_address;
    uint8_t code[CODE_HEADER_BYTES];
    char name[512];
    char path[PATH_MAX];

    uint8_t buffer[1024];
};

struct cpython_symbol {
    uintptr_t address; /* 0 if there is none */
    size_t bytes;
};

typedef struct cpython_symbol cpython_lookup(void *module, const char *name);

enum cpython_identity {
    CPYTHON_NONE,
    CPYTHON_READABLE,
    CPYTHON_UNKNOWN_LAYOUT,
    CPYTHON_STRIPPED, /* for those who look into the file: it has CPYTHON_MARK, but no symbols */
};

#define CPYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

/* A text that every interpreter holds, and two of libc's functions that it imports. */
#define CPYTHON_MARK "Fatal Python error: "
#define CPYTHON_IMPORTS          \
    {                            \
        "forkpty", "sem_trywait" \
    }

#define CPYTHON_VERSION_GAP                                                                      \
    "this Python is older than 3.8, traces references, or publishes offsets that failed their "  \
    "checks, so its stacks show the interpreter and not your functions; use a regular build of " \
    "CPython 3.8 to 3.15, or `python -X perf` from 3.12 on"
#define CPYTHON_SYMBOLS_GAP                                                                 \
    "this program has Python linked in, but neither exports nor keeps its symbols, so its " \
    "stacks do not show your Python functions; link it with -rdynamic, or do not strip it"

/* What a module is, by its symbols. Fills `python` if it is readable. */
enum cpython_identity cpython_identify(struct cpython *python, struct cpython_memory *memory,
                                       cpython_lookup *lookup, void *module);

/* These may be given any address. The word is 0 if it cannot be read. */
size_t cpython_copy_some(struct cpython_reader *reader, void *to, uintptr_t address, size_t bytes);
bool cpython_copy(struct cpython_reader *reader, void *to, uintptr_t address, size_t bytes);
uint64_t cpython_word(struct cpython_reader *reader, uintptr_t address);

/* Of a structure that has been copied. */
static inline uint64_t word_at(const uint8_t *copy, unsigned offset)
{
    uint64_t word;

    memcpy(&word, copy + offset, sizeof(word));
    return word;
}

static inline int32_t int_at(const uint8_t *copy, unsigned offset)
{
    int32_t value;

    memcpy(&value, copy + offset, sizeof(value));
    return value;
}

/* From 3.14 on, what a frame refers to has a tag in its lowest bits. */
static inline uintptr_t untagged(uint64_t reference)
{
    return reference & ~(uint64_t)7;
}
