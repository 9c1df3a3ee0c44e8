#include "cpython/threads.h"

enum {
    MOST_STEPS = 32768,
};

bool cpython_read_thread(struct cpython_reader *reader, uintptr_t state,
                         struct cpython_thread *thread)
{
    const struct cpython_layout *layout = &reader->python->layout;
    bool has_native_id = layout->thread_native_id != ABSENT;
    uint8_t copy[THREAD_HEADER_BYTES];

    if (!cpython_copy(reader, copy, state,
                      (has_native_id ? layout->thread_native_id : layout->thread_id) +
                          sizeof(uint64_t)))
        return false;
    thread->state = state;
    thread->interpreter = word_at(copy, THREAD_INTERPRETER);
    thread->id = word_at(copy, layout->thread_id);
    thread->native_id = has_native_id ? (uint32_t)word_at(copy, layout->thread_native_id) : 0;
    thread->borrower = thread->next_interpreter && layout->thread_call != ABSENT
                           ? word_at(copy, layout->thread_call)
                           : 0;
    thread->next_state = word_at(copy, THREAD_NEXT);
    return true;
}

bool cpython_next_thread(struct cpython_reader *reader, struct cpython_thread *thread)
{
    const struct cpython *python = reader->python;
    uintptr_t interpreter = thread->interpreter;

    if (!thread->steps)
        thread->next_interpreter =
            cpython_word(reader, python->runtime + python->layout.runtime_interpreters);
    while (thread->steps++ < MOST_STEPS) {
        /* One that has been freed meanwhile ends its interpreter's list. */
        if (thread->next_state && cpython_read_thread(reader, thread->next_state, thread) &&
            thread->interpreter == interpreter)
            return true;
        interpreter = thread->next_interpreter;
        if (!interpreter)
            break;
        thread->next_state = cpython_word(reader, interpreter + python->layout.interpreter_threads);
        thread->next_interpreter =
            cpython_word(reader, interpreter + python->layout.interpreter_next);
    }
    return false;
}

uintptr_t cpython_gil_of(struct cpython_reader *reader, uintptr_t interpreter)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t gil = layout->runtime_gil != ABSENT
                        ? reader->python->runtime + layout->runtime_gil
                        : cpython_word(reader, interpreter + layout->interpreter_gil);

    return gil ? gil + layout->gil_start : 0;
}
