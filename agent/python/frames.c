/* The calling thread's frames, in every interpreter that it has entered. */
#include <pthread.h>

#include "cpython/threads.h"
#include "python/code.h"
#include "python/locks.h"
#include "rprof/sampling.h"
#include "thread/thread.h"
#include "unwind/walker.h"

enum {
    /* Frames that are skipped do not count towards STACK_FRAMES. */
    MOST_FRAMES = 4 * STACK_FRAMES,
    /* From a poll out to the event loop, through its selector. */
    LOOP_DEPTH = 12,
};

/* Innermost first. */
struct chains {
    unsigned count;
    struct cpython_chain of[MOST_CHAINS];
};

static struct python_reader *reader_of(struct writer *writer)
{
    struct python_reader *reader = writer_part(writer, PART_PYTHON, sizeof(*reader));
    struct unwind_cache *cache = unwind_cache_of_process();
    const struct interpreter *interpreter = interpreter_found();

    if (!reader || !cache || !interpreter)
        return NULL;
    reader->writer = writer;
    reader->interpreter = interpreter;
    reader->memo = &cache->memo;
    reader->memory.peek.wary = false;
    reader->cpython.python = &interpreter->python;
    reader->cpython.memory = &reader->memory;
    return reader;
}

/* Only its own thread frees a state that has frames. With none, it points just behind itself. */
static bool is_own_and_in_use(struct python_reader *reader, uintptr_t state)
{
    const struct cpython_layout *layout = &reader->interpreter->python.layout;
    uint8_t copy[THREAD_HEADER_BYTES];

    return cpython_copy(&reader->cpython, copy, state, sizeof(copy)) &&
           word_at(copy, layout->thread_id) == (uintptr_t)pthread_self() &&
           word_at(copy, layout->thread_frame) &&
           word_at(copy, layout->thread_frame) - state > layout->thread_bytes;
}

/* From 3.15 no thread-specific key holds it. */
static uintptr_t own_state(struct python_reader *reader, bool search)
{
    if (likely(reader->interpreter->python.layout.minor < 15))
        return interpreter_thread(reader->interpreter, &reader->memory.peek, search);
    if (is_own_and_in_use(reader, reader->listed_state))
        return reader->listed_state;
    for (struct cpython_thread thread = {0};
         search && cpython_next_thread(&reader->cpython, &thread);) {
        if (thread.id == (uintptr_t)pthread_self() && is_own_and_in_use(reader, thread.state))
            return reader->listed_state = thread.state;
    }
    return 0;
}

static void add_other_chain(struct python_reader *reader, struct chains *chains, uintptr_t state)
{
    struct cpython_chain chain = cpython_chain_of(&reader->cpython, state, true);

    python_note_thread(state);
    if (chain.frame && chains->count < MOST_CHAINS)
        chains->of[chains->count++] = chain;
}

static COLD void search_other_states(struct python_reader *reader, struct chains *chains,
                                     uintptr_t known)
{
    uintptr_t self = (uintptr_t)pthread_self();

    reader->other_state_count = 0;
    for (struct cpython_thread thread = {0}; cpython_next_thread(&reader->cpython, &thread);) {
        if (thread.state == known ||
            !(thread.borrower ? stack_memory_is_own(thread.borrower) : thread.id == self))
            continue;
        add_other_chain(reader, chains, thread.state);
        if (reader->other_state_count < countof(reader->other_states))
            reader->other_states[reader->other_state_count++] = thread.state;
    }
}

static COLD void recall_other_states(struct python_reader *reader, struct chains *chains,
                                     uintptr_t known)
{
    for (unsigned i = 0; i < reader->other_state_count; i++) {
        struct cpython_thread thread = {0};
        uintptr_t state = reader->other_states[i];
        uintptr_t call = cpython_chain_of(&reader->cpython, state, true).call;

        if (state != known && (call ? stack_memory_is_own(call)
                                    : cpython_read_thread(&reader->cpython, state, &thread) &&
                                          thread.id == (uintptr_t)pthread_self()))
            add_other_chain(reader, chains, state);
    }
}

static void find_chains(struct python_reader *reader, struct chains *chains, bool search,
                        bool in_signal)
{
    uintptr_t state = own_state(reader, search);
    struct cpython_chain own = cpython_chain_of(&reader->cpython, state, false);

    chains->count = 0;
    reader->memory.peek.wary = in_signal;
    if (state)
        python_note_thread(state);
    if (search && !interpreter_is_alone(reader->interpreter, state))
        search_other_states(reader, chains, state);
    else if (search)
        reader->other_state_count = 0;
    else if (unlikely(reader->other_state_count))
        recall_other_states(reader, chains, state);
    if (own.frame && chains->count < MOST_CHAINS)
        chains->of[chains->count++] = own;
    if (unlikely(chains->count > 1))
        cpython_order_chains(&reader->cpython, chains->of, chains->count);
}

static void add_chain(struct python_reader *reader, struct cpython_chain chain,
                      struct interpreted_stack *stack)
{
    unsigned anchored = stack->count;
    struct cpython_link link;

    for (unsigned i = 0; i < MOST_FRAMES && stack->count < countof(stack->frames); i++) {
        if (!cpython_follow(&reader->cpython, &chain, &link))
            break;
        if (link.has_code && code_frame(reader, &link, &stack->frames[stack->count]))
            stack->anchors[stack->count++] = 0;
        while (link.anchor && anchored < stack->count)
            stack->anchors[anchored++] = link.anchor;
    }
}

static void take_stack(struct writer *writer, struct interpreted_stack *stack, bool in_signal)
{
    struct python_reader *reader = reader_of(writer);
    struct chains chains;

    stack->count = 0;
    if (!reader)
        return;
    if (in_signal)
        peek_doubt_all(&reader->memory.peek, !reader->interpreter->python.layout.free_threaded);
    find_chains(reader, &chains, true, in_signal);
    for (unsigned i = 0; i < chains.count; i++)
        add_chain(reader, chains.of[i], stack);
}

const struct interpreter_ops python_ops = {python_recognize, take_stack, python_is_evaluator};

bool python_top_frame(struct writer *writer, struct frame *frame)
{
    struct python_reader *reader = reader_of(writer);
    struct cpython_link link;
    struct chains chains;

    if (!reader)
        return false;
    find_chains(reader, &chains, false, false);
    for (unsigned i = 0;
         chains.count && i < MOST_FRAMES && cpython_follow(&reader->cpython, chains.of, &link);
         i++) {
        if (link.has_code && code_frame(reader, &link, frame))
            return true;
    }
    return false;
}

uint64_t python_stack_hash(struct writer *writer)
{
    struct python_reader *reader = reader_of(writer);
    struct chains chains;
    uint64_t hash = 0;

    if (!reader)
        return 0;
    find_chains(reader, &chains, false, false);
    /* A new thread's state may take a search to find. Till then it is like no other thread. */
    if (!chains.count && reader->interpreter->python.layout.minor >= 15)
        return this_thread.tid;
    for (unsigned i = 0; i < chains.count; i++)
        hash = memo_mix(hash, cpython_chain_hash(&reader->cpython, chains.of[i], MOST_FRAMES));
    return hash;
}

rprof_ref python_event_loop(rprof_ref stack)
{
    for (unsigned depth = 0; stack && depth < LOOP_DEPTH; depth++) {
        const struct rprof_origin *function = script_function(stack);
        enum cpython_role role = function ? function_role(function) : ROLE_SELECTOR;

        if (role != ROLE_SELECTOR)
            return role == ROLE_EVENT_LOOP ? stack : 0;
        stack = ((const struct rprof_frame *)segment_at(stack))->caller;
    }
    return 0;
}

const struct awaited *python_awaited(struct writer *writer, uint64_t waited_ns)
{
    struct python_reader *reader = reader_of(writer);
    uintptr_t state = reader && !python_is_finalizing() ? own_state(reader, false) : 0;

    if (!state)
        return NULL;

    struct awaited *awaited = &reader->awaited;

    cpython_find_awaits(&reader->cpython, &reader->awaits, state, waited_ns);
    awaited->count = 0;
    for (unsigned i = 0; i < reader->awaits.count; i++) {
        struct cpython_chain chain = {reader->awaits.frames[i], .is_foreign = true};
        struct cpython_link link;

        awaited->count += cpython_follow(&reader->cpython, &chain, &link) && link.has_code &&
                          code_frame(reader, &link, &awaited->frames[awaited->count]);
    }
    return awaited;
}

bool python_awaits_sleep(struct writer *writer)
{
    const struct awaited *awaited = &reader_of(writer)->awaited;

    return function_role(segment_at(awaited->frames[awaited->count - 1].origin)) == ROLE_SLEEP;
}

int python_awaited_socket(struct writer *writer)
{
    struct python_reader *reader = reader_of(writer);

    return cpython_awaited_socket(&reader->cpython, &reader->awaits);
}
