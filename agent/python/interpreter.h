/* The CPython in this process, and the calling thread's state in it. Safe in a signal handler. */
#pragma once

#include "cpython/reader.h"
#include "python/peek.h"
#include "unwind/module.h"

/* Inherited by a forked child. */
struct interpreter {
    struct cpython python;
    uintptr_t code; /* the interpreter's own */
    size_t code_bytes;
    int (*is_finalizing)(void);
};

bool python_recognize(const struct module *module);
bool python_is_evaluator(uintptr_t pc, uintptr_t caller_pc);

/* The latest that python_recognize() found, or NULL. */
const struct interpreter *interpreter_found(void);

/* Whether the process has no sub-interpreter. Unless `is_in_use`, it may have been unloaded. */
bool interpreter_is_alone(const struct interpreter *interpreter, bool is_in_use);

/* The address of the PyThreadState, or 0. `search` looks beyond where it was last found. */
uintptr_t interpreter_thread(const struct interpreter *interpreter, struct peek *peek, bool search);
