/* A thread's Python frames, and their places among its native ones. */
#include <stdlib.h>

#include "base/clocks.h"
#include "outside/python_state.h"

enum {
    MOST_LINKS = 4 * MOST_SCRIPT_FRAMES,
    TRIES = 6,
};

/* Searches of await chains may save up for this long. */
#define MOST_SAVED_NS (8 * SECOND)

/* Returns its outermost frame; 1 if it is too deep to tell, and 0 if it is broken. */
static uintptr_t add_chain(struct python *python, struct cpython_chain chain)
{
    struct script_stack *stack = &python->stack;
    unsigned anchored = stack->count;
    struct cpython_link link;
    uintptr_t address = 0;

    for (unsigned i = 0; chain.frame; i++) {
        if (i == MOST_LINKS || stack->count == MOST_SCRIPT_FRAMES)
            return 1;
        address = chain.frame;
        if (!cpython_follow(&python->reader, &chain, &link))
            return 0;
        if (link.has_code) {
            stack->frames[stack->count] = python_name_frame(python, &link);
            stack->frames[stack->count].address = address;
            stack->count += stack->frames[stack->count].script != 0;
        }
        while (link.anchor && anchored < stack->count)
            stack->frames[anchored++].anchor = link.anchor;
    }
    return address;
}

/* As add_chain(), and 1 for a thread that runs no Python. */
static uintptr_t add_chains(struct subject *subject, int tid, bool is_expected)
{
    struct python *python = subject->python;
    struct cpython_chain chains[MOST_CHAINS];
    uintptr_t states[MOST_CHAINS], root = 1;
    unsigned count = python_states_of(subject, tid, is_expected, states);

    /* Listing them may have taken a while. */
    python_memory_forget(&python->memory);
    for (unsigned i = 0; i < count; i++)
        chains[i] = cpython_chain_of(&python->reader, states[i], false);
    cpython_order_chains(&python->reader, chains, count);
    for (unsigned i = 0; i < count && root; i++) {
        if (count == 1 ||
            cpython_chain_of(&python->reader, states[i], false).frame == chains[0].frame)
            python->stack.state = states[i];
        root = add_chain(python, chains[i]);
    }
    return root;
}

/*
 * A generator that yields while it is read forgets its caller, and the rest looks like a whole
 * stack. So a running thread's counts only if it begins where it did the time before.
 */
void python_take_stack(struct subject *subject, const struct task *task, bool is_expected)
{
    struct python *python = subject->python;
    uintptr_t *known = &python->roots[(unsigned)task->inner_tid % PYTHON_ROOTS], last = 0;

    for (unsigned tries = 0; tries < TRIES; tries++) {
        python->stack.count = 0;

        uintptr_t root = add_chains(subject, task->inner_tid, is_expected);

        if (root == 1)
            return;
        if (root && (task->state != AIS_THREAD_RUNNING || root == *known ||
                     (root == last && (!*known || tries == TRIES - 1)))) {
            *known = root;
            return;
        }
        last = root;
    }
    python->stack.count = 0;
}

static enum cpython_role role_of(const struct python *python, uint32_t script)
{
    return script - 1 < python->function_count ? python->functions[script - 1].role : ROLE_NONE;
}

enum cpython_role python_role_at(const struct python *python, unsigned depth)
{
    return depth < python->stack.count ? role_of(python, python->stack.frames[depth].script)
                                       : ROLE_NONE;
}

uintptr_t python_local_at(struct python *python, unsigned depth, unsigned index)
{
    uintptr_t locals = python->stack.frames[depth].address + python->cpython.layout.frame_locals;

    return untagged(cpython_word(&python->reader, locals + index * sizeof(uintptr_t)));
}

struct merged {
    struct raw_frame *frames;
    size_t count;
    size_t room;
    unsigned next; /* of the script's frames */
};

static void add(struct merged *merged, struct raw_frame frame)
{
    if (merged->count < merged->room)
        merged->frames[merged->count++] = frame;
}

static void add_script(struct merged *merged, struct script_frame frame)
{
    add(merged, (struct raw_frame){.address = frame.line, .script = frame.script});
}

static void find_awaits(struct python *python)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC) + MOST_SAVED_NS, copies = python->reader.copies;

    if (python->awaits_spent_ns < now_ns - MOST_SAVED_NS)
        python->awaits_spent_ns = now_ns - MOST_SAVED_NS;
    cpython_find_awaits(&python->reader, &python->awaits, python->stack.state,
                        now_ns - python->awaits_spent_ns);
    python->awaits_spent_ns += (python->reader.copies - copies) * WAITED_NS_PER_COPY;
    if (python->awaits_spent_ns > now_ns)
        python->awaits_spent_ns = now_ns;
}

/* If the thread waits in an event loop, starts with what that waits for, and skips its selector. */
static void add_awaits(struct python *python, struct merged *merged)
{
    unsigned loop = python_role_at(python, 0) == ROLE_SELECTOR;

    if (python_role_at(python, loop) != ROLE_EVENT_LOOP)
        return;
    find_awaits(python);
    for (unsigned i = python->awaits.count; i-- > 0;) {
        struct cpython_chain chain = {python->awaits.frames[i]};
        struct cpython_link link;
        struct script_frame frame = {0};

        if (cpython_follow(&python->reader, &chain, &link) && link.has_code)
            frame = python_name_frame(python, &link);
        if (frame.script)
            add_script(merged, frame);
    }
    merged->next = merged->count ? loop : 0;
    python->awaiting = merged->count ? merged->frames[0].script : 0;
}

static bool is_interpreters(const struct python *python, const struct raw_frame *frame)
{
    return frame->address >= python->code_start && frame->address < python->code_end;
}

/* What the interpreter does for a line of its code is that line's own time. */
static void interleave(struct python *python, struct merged *merged, const struct raw_frame *native,
                       size_t count)
{
    const struct script_stack *stack = &python->stack;
    unsigned first = merged->next;
    bool has_awaits = merged->count;

    /* The selector's frame is left out, but has its place in the order. */
    for (unsigned next = 0, i = 0; i < count; i++) {
        if (next == stack->count || !is_interpreters(python, &native[i])) {
            if (!has_awaits || next > first)
                add(merged, native[i]);
            continue;
        }

        bool runs_one = stack->frames[next].anchor == ANCHOR_BY_ORDER &&
                        cpython_is_evaluator(&python->cpython, native[i].address,
                                             i + 1 < count ? native[i + 1].address : 0);

        for (next += runs_one; next < stack->count && stack->frames[next].anchor < native[i].cfa;)
            next++;
        while (merged->next < next)
            add_script(merged, stack->frames[merged->next++]);
    }
    /* Python's frames are known even where the native ones are lost. */
    while (merged->next < stack->count)
        add_script(merged, stack->frames[merged->next++]);
}

size_t python_merge(struct subject *subject, const struct task *task, struct raw_frame *frames,
                    size_t count, size_t room)
{
    struct python *python = python_of(subject);
    bool is_expected = !count;

    if (!python)
        return count;
    python->awaiting = 0;
    for (size_t i = 0; i < count; i++)
        is_expected |= is_interpreters(python, &frames[i]);
    python_take_stack(subject, task, is_expected);

    struct raw_frame *native = python->stack.count ? malloc((count + 1) * sizeof(*native)) : NULL;
    struct merged merged = {frames, .room = room};

    if (!native)
        return count;
    memcpy(native, frames, count * sizeof(*native));
    if (task->state != AIS_THREAD_RUNNING)
        add_awaits(python, &merged);
    interleave(python, &merged, native, count);
    free(native);
    return merged.count;
}

void python_sight_poll(struct subject *subject, int tid, struct sighting *sighting)
{
    struct python *python = subject->python;

    if (!python || !python->awaiting)
        return;

    int socket = cpython_awaited_socket(&python->reader, &python->awaits);

    if (role_of(python, python->awaiting) == ROLE_SLEEP)
        *sighting = (struct sighting){AIS_TIME_SLEEP, "event loop's timer", .call = sighting->call};
    else if (socket >= 0)
        sight_descriptor(subject, tid, socket, sighting);
    else if (sighting->cause == AIS_TIME_SLEEP)
        *sighting = (struct sighting){AIS_TIME_EVENT, "", .call = sighting->call};
}
