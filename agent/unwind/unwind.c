/* Walking a whole stack, and merging an interpreter's frames into it. */
#include "unwind/unwind.h"

#include "publish/gaps.h"
#include "thread/hooks.h"
#include "unwind/origins.h"
#include "unwind/step.h"

enum {
    /* Frames that are left out do not count towards STACK_FRAMES. */
    MOST_STEPS = 16 * STACK_FRAMES,
};

static struct gap incomplete = {
    "incomplete-stacks",
    "some stacks end early, at [incomplete], in code with neither unwind tables nor frame "
    "pointers; if it is yours, build it with -fasynchronous-unwind-tables",
};

static bool interpreter_seen;

struct walk {
    struct walker *walker;
    bool in_signal;
    bool guessed;           /* some step so far followed a frame pointer */
    bool interpreted_taken; /* and so the walker's interpreted stack is this walk's */
    unsigned interpreted_next;
    bool met_agent;
    bool truncated;
    struct trail *trail; /* may be NULL */
};

static void add_frame(struct walk *walk, struct frame frame)
{
    struct stack *stack = &walk->walker->stack;

    if (likely(stack->count < STACK_FRAMES))
        stack->frames[stack->count++] = frame;
    else
        walk->truncated = true;
}

ALWAYS_INLINE struct frame native_frame(struct walker *walker, struct module *module, uintptr_t pc)
{
    if (unlikely(!module))
        return (struct frame){.address = pc};

    rprof_ref origin = rprof_acquire(&module->origin);

    if (likely(origin) || (origin = origin_of_module(walker, module)))
        return (struct frame){pc - module->bias, origin};
    return (struct frame){.origin = origin_marker(walker->writer, "[segment full]")};
}

static bool interpreted_remains(const struct walk *walk)
{
    return walk->interpreted_taken && walk->interpreted_next < walk->walker->interpreted.count;
}

/* Adds the interpreted frames that are run by native frames below `stack_address`. */
static bool add_interpreted_frames(struct walk *walk, uintptr_t stack_address)
{
    struct interpreted_stack *interpreted = &walk->walker->interpreted;

    if (!walk->interpreted_taken)
        hooks.interpreter->take_stack(walk->walker->writer, interpreted, walk->in_signal);
    walk->interpreted_taken = true;

    bool remained = interpreted_remains(walk);

    while (interpreted_remains(walk) &&
           interpreted->anchors[walk->interpreted_next] < stack_address)
        add_frame(walk, interpreted->frames[walk->interpreted_next++]);
    return remained;
}

/* For a frame of the interpreter at `pc`. Returns whether it ran for interpreted code. */
static bool add_frames_run_by(struct walk *walk, uintptr_t pc, const struct position *caller)
{
    struct interpreted_stack *interpreted = &walk->walker->interpreted;
    bool remained = add_interpreted_frames(walk, caller->stack);

    if (interpreted_remains(walk) &&
        interpreted->anchors[walk->interpreted_next] == ANCHOR_BY_ORDER &&
        hooks.interpreter->is_evaluator(pc, caller->pc))
        add_frame(walk, interpreted->frames[walk->interpreted_next++]);
    return remained;
}

/* After a step to `caller`. Without a table, the return address is in the frame's last word. */
static void extend_trail(struct walk *walk, const struct rule *rule, const struct position *caller)
{
    struct trail *trail = walk->trail;
    bool by_table = rule->kind == RULE_DIRECT || rule->kind == RULE_INDIRECT;
    uintptr_t place = caller->stack + (by_table && rule->place[COLUMN_RETURN] == PLACE_CFA
                                           ? rule->where[COLUMN_RETURN]
                                           : -(int)sizeof(uint64_t));
    uint64_t value;

    if ((place < trail->depth && !trail->count) || trail->count == countof(trail->returns))
        return;
    if (place - trail->depth > UINT32_MAX ||
        !stack_memory_read(&walk->walker->memory, place, &value) ||
        plain_return_address(value) != caller->pc + 1) {
        trail->broken = true;
        return;
    }
    trail->returns[trail->count].offset = (uint32_t)(place - trail->depth);
    trail->returns[trail->count++].low_half = (uint32_t)value;
}

static enum step take_frame(struct walk *walk, struct position *position)
{
    struct walker *walker = walk->walker;
    struct rule rule;
    struct module *module = step_rule(walker, position, &rule);
    uintptr_t pc = position->pc;
    bool guessed = position->guessed;

    walk->guessed |= guessed;
    walk->met_agent |= module && module->is_agent;
    walker->stack.in_handler |= rule.kind == RULE_SIGNAL && !walk->met_agent;
    /* A module that this thread is surely running in cannot be unloaded while it is inspected. */
    if (unlikely(module && !rprof_load(&module->inspected) && !walk->guessed)) {
        if (hooks.interpreter->recognize(module)) {
            rprof_store(&interpreter_seen, true);
            rprof_store(&module->is_interpreter, true);
        }
        rprof_store(&module->inspected, true);
    }

    enum step step = step_out(walker, position, &rule);

    if (unlikely(walk->trail) && step == STEP_TAKEN)
        extend_trail(walk, &rule, position);
    /* A guess that leads nowhere was wrong, and an interpreter's trampolines repeat its frames. */
    if (unlikely(!module) &&
        ((guessed && step == STEP_FAILED) || (rule.kind == RULE_DIRECT && walk->interpreted_next)))
        return step;
    /* What the interpreter does for a line of its code is that line's own time. */
    if (module && rprof_load(&module->is_interpreter) && add_frames_run_by(walk, pc, position))
        return step;
    if (!module || !module->is_agent)
        add_frame(walk, native_frame(walker, module, pc));
    return step;
}

static const struct stack *walk_from(struct walker *walker, struct position position,
                                     bool in_signal, struct trail *trail)
{
    struct walk walk = {.walker = walker, .in_signal = in_signal, .trail = trail};
    struct stack *stack = &walker->stack;
    enum step step = STEP_TAKEN;

    stack->count = 0;
    stack->in_handler = false;
    for (unsigned steps = 0; step == STEP_TAKEN && !walk.truncated; steps++) {
        step = take_frame(&walk, &position);
        walk.truncated |= steps == MOST_STEPS;
    }
    if (step == STEP_FAILED && !walk.truncated) {
        gap_add(&incomplete, 1);
        add_frame(&walk, (struct frame){.origin = origin_marker(walker->writer, "[incomplete]")});
    }
    /* Interpreted frames are known even where the native ones are lost. */
    if (rprof_load(&interpreter_seen) && !walk.truncated &&
        (step == STEP_FAILED || walk.interpreted_taken))
        add_interpreted_frames(&walk, UINTPTR_MAX);
    if (walk.truncated)
        stack->frames[stack->count++] =
            (struct frame){.origin = origin_marker(walker->writer, "[truncated]")};
    stack->complete = step == STEP_OUTERMOST && !walk.truncated;
    return stack;
}

const struct stack *unwind_context(struct writer *writer, const ucontext_t *context)
{
    struct walker *walker = walker_begin(writer);
    struct position position;

    if (!walker)
        return NULL;
    memcpy(&walker->saved, context_registers(context), sizeof(walker->saved));
    step_from_saved(walker, &position);
    return walk_from(walker, position, true, NULL);
}

const struct stack *unwind_with_trail(struct writer *writer, const uint64_t registers[4],
                                      struct trail *trail)
{
    struct walker *walker = walker_begin(writer);
    struct position position = {registers[0], registers[1], registers[2], registers[3]};

    if (!walker)
        return NULL;
    stack_memory_enter(&walker->memory, position.stack);
    if (trail) {
        trail->count = 0;
        trail->broken = false;
    }
    return walk_from(walker, position, false, trail);
}

const struct stack *unwind_from(struct writer *writer, const uint64_t registers[4])
{
    return unwind_with_trail(writer, registers, NULL);
}

__attribute__((noinline)) const struct stack *unwind_here(struct writer *writer)
{
    uint64_t registers[4];

    capture_registers(&registers);

    const struct stack *stack = unwind_from(writer, registers);

    signal_fence(); /* not a tail call: the walk starts in this frame */
    return stack;
}

struct frame unwind_locate(struct writer *writer, uintptr_t pc)
{
    struct walker *walker = walker_begin(writer);

    return native_frame(walker, walker ? modules_find(&walker->search, pc) : NULL, pc);
}

struct frame unwind_locate_variable(struct writer *writer, uintptr_t address, bool discovers)
{
    struct walker *walker = walker_begin(writer);

    /* No code is there, so this meets every module that is new. */
    if (walker && discovers)
        modules_find(&walker->search, address);

    struct module *module = walker ? modules_find_variable(&walker->search, address) : NULL;

    return module ? native_frame(walker, module, address) : (struct frame){0};
}
