#include "python/interpreter.h"

#include <pthread.h>

#include "platform/loaded.h"
#include "platform/memory.h"
#include "publish/gaps.h"
#include "publish/scratch.h"
#include "python/python.h"
#include "thread/thread.h"

enum {
    SEARCHED_KEYS = 128,
};

bool python_absent = true;

static const struct interpreter *found;
static pthread_key_t thread_key;

static struct gap unknown_version = {
    "python-version",
    "this Python is not CPython 3.10 to 3.13 with the GIL, so its stacks show the interpreter and "
    "not your functions; use one of those, or `python -X perf` from 3.12 on",
};

/* The minor version; 0 if it is not one that has a layout. */
static unsigned version_of(const struct link_map *object)
{
    const unsigned long *version = loaded_symbol(object, "Py_Version");

    /* Builds without the GIL, or that trace references, have another object header. */
    if (loaded_symbol(object, "_Py_DecRefShared") || loaded_symbol(object, "_Py_ForgetReference"))
        return 0;
    if (version)
        return *version >> 24 == 3 ? *version >> 16 & 0xff : 0;
    /* Py_Version came with 3.11, and Py_NewRef with 3.10. */
    return loaded_symbol(object, "Py_NewRef") ? 10 : 0;
}

static bool is_turned_off(void)
{
    const char *setting = agent_setting("AIS_STATS_PYTHON");

    return setting && setting[0] == '0';
}

/* A program that embeds the interpreter may hold the one copy of its data. */
static uintptr_t variable_of(const struct link_map *object, const char *name)
{
    void *copy = loaded_symbol(loaded_first(), name);

    return (uintptr_t)(copy ? copy : loaded_symbol(object, name));
}

bool python_recognize(const struct module *module)
{
    struct link_map object = {.l_addr = module->bias, .l_ld = (void *)module->dynamic};

    if (!loaded_symbol(&object, "_PyEval_EvalFrameDefault") || is_turned_off())
        return false;

    struct interpreter described = {
        .layout = python_layout(version_of(&object)),
        .code_type = variable_of(&object, "PyCode_Type"),
        .code = module->start,
        .code_bytes = module->end - module->start,
        .runtime = variable_of(&object, "_PyRuntime"),
        .runtime_bytes = loaded_symbol_bytes(&object, "_PyRuntime"),
        .is_finalizing = loaded_symbol(&object, "Py_IsFinalizing"),
    };

    /* Its name until 3.13. */
    if (!described.is_finalizing)
        described.is_finalizing = loaded_symbol(&object, "_Py_IsFinalizing");
    if (!described.layout || !described.code_type) {
        gap_note(&unknown_version);
        return false;
    }

    struct interpreter *interpreter = scratch_take(sizeof(*interpreter));

    if (!interpreter)
        return false;
    *interpreter = described;
    rprof_release(&found, interpreter);
    rprof_store(&python_absent, false);
    return true;
}

const struct interpreter *interpreter_found(void)
{
    return rprof_acquire(&found);
}

/*
 * CPython keeps each thread's state under a thread-specific key, whoever holds the GIL. Which key
 * is recorded in _PyRuntime, whose layout differs even between patch releases; but only a thread
 * state holds the thread's id in that place.
 */
uintptr_t interpreter_thread(const struct interpreter *interpreter, struct peek *peek, bool search)
{
    unsigned id_offset = interpreter->layout->thread_id;
    uintptr_t state = (uintptr_t)pthread_getspecific(rprof_load(&thread_key));
    uintptr_t self = (uintptr_t)pthread_self();

    if (state && peek_word(peek, state + id_offset) == self)
        return state;
    for (pthread_key_t key = 0; search && key < SEARCHED_KEYS; key++) {
        uintptr_t id;

        state = (uintptr_t)pthread_getspecific(key);
        if (state && memory_read(&id, state + id_offset, sizeof(id)) && id == self) {
            rprof_store(&thread_key, key);
            return state;
        }
    }
    return 0;
}
