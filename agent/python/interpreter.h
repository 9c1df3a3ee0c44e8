/* The CPython in this process, and the calling thread's state in it. Safe in a signal handler. */
#pragma once

#include "python/layouts.h"
#include "python/peek.h"
#include "unwind/module.h"

/* Never changed, and inherited by a forked child. */
struct interpreter {
    const struct python_layout *layout;
    uintptr_t code_type;
    uintptr_t code; /* the interpreter's own */
    size_t code_bytes;
    uintptr_t runtime; /* _PyRuntime, which holds the GIL */
    size_t runtime_bytes;
    int (*is_finalizing)(void);
};

bool python_recognize(const struct module *module);

/* The latest that python_recognize() found, or NULL. */
const struct interpreter *interpreter_found(void);

/* The address of the PyThreadState, or 0. `search` looks beyond where it was last found. */
uintptr_t interpreter_thread(const struct interpreter *interpreter, struct peek *peek, bool search);
