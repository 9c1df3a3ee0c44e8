#include "python/interpreter.h"

#include <pthread.h>

#include "platform/memory.h"
#include "publish/gaps.h"
#include "publish/scratch.h"
#include "python/python.h"
#include "python/symbols.h"
#include "thread/thread.h"

enum {
    SEARCHED_KEYS = 128,
};

bool python_absent = true;

static struct interpreter *found;
static pthread_key_t thread_key;

static struct gap unknown_version = {"python-version", CPYTHON_VERSION_GAP};
static struct gap stripped = {"python-symbols", CPYTHON_SYMBOLS_GAP};

static bool is_turned_off(void)
{
    const char *setting = agent_setting("AIS_STATS_PYTHON");

    return setting && setting[0] == '0';
}

static enum cpython_identity describe(struct interpreter *interpreter, struct symbols *symbols)
{
    enum cpython_identity identity =
        cpython_identify(&interpreter->python, NULL, symbols_find, symbols);

    if (identity != CPYTHON_READABLE)
        return symbols->is_stripped_python ? CPYTHON_STRIPPED : identity;

    /* It had an underscore until 3.13. */
    const char *name =
        interpreter->python.layout.minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing";

    interpreter->is_finalizing = (int (*)(void))symbols_find(symbols, name).address;
    return identity;
}

bool python_recognize(const struct module *module)
{
    struct interpreter described = {.code = module->start,
                                    .code_bytes = module->end - module->start};
    struct symbols symbols;

    if (is_turned_off())
        return false;
    symbols_open(&symbols, module);

    enum cpython_identity identity = describe(&described, &symbols);

    symbols_close(&symbols);
    if (identity == CPYTHON_UNKNOWN_LAYOUT || identity == CPYTHON_STRIPPED)
        gap_note(identity == CPYTHON_STRIPPED ? &stripped : &unknown_version);
    if (identity != CPYTHON_READABLE)
        return false;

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

bool python_is_evaluator(uintptr_t pc, uintptr_t caller_pc)
{
    return cpython_is_evaluator(&rprof_acquire(&found)->python, pc, caller_pc);
}

/* The newest interpreter heads their list, and the main one ends it. */
bool interpreter_is_alone(const struct interpreter *interpreter, bool is_in_use)
{
    static uintptr_t main_interpreter;
    const struct cpython *python = &interpreter->python;
    uintptr_t head = python->runtime + python->layout.runtime_interpreters, newest = 0, next = 0;

    if (is_in_use)
        newest = rprof_load((uintptr_t *)head);
    else
        memory_read(&newest, head, sizeof(newest));
    if (likely(newest == rprof_load(&main_interpreter)))
        return true;
    if (memory_read(&next, newest + python->layout.interpreter_next, sizeof(next)) && !next)
        rprof_store(&main_interpreter, newest);
    return !next;
}

/*
 * CPython keeps each thread's state under a thread-specific key, whoever holds the GIL. Which key
 * is recorded in _PyRuntime, whose layout differs even between patch releases; but only a thread
 * state holds the thread's id in that place.
 */
uintptr_t interpreter_thread(const struct interpreter *interpreter, struct peek *peek, bool search)
{
    unsigned id_offset = interpreter->python.layout.thread_id;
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
