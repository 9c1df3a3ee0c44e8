#include "sampling/known_stacks.h"

#include <string.h>

#include "intercept/binding.h"
#include "platform/signals.h"
#include "publish/scratch.h"
#include "python/python.h"
#include "registers.h"
#include "sampling/part.h"
#include "sampling/stacks.h"
#include "signals/altstack.h"
#include "unwind/memo.h"

enum {
    LISTS = 64,
    ROOM_WORDS = 3840, /* for about 200 stacks */
};

/* As long as its trail. */
struct known_stack {
    uint64_t key;
    rprof_ref stack;
    uint16_t next;
    struct trail trail;
};

/* A stack is named by the word at which it starts, plus one. */
struct known_stacks {
    uintptr_t unloads;
    uint16_t used_words;
    uint16_t lists[LISTS];
    uint64_t room[ROOM_WORDS];
};

struct standpoint standpoint_here(struct writer *writer, const void *local, uintptr_t caller)
{
    uint64_t script = python_absent ? 0 : python_stack_hash(writer);

    return (struct standpoint){(uintptr_t)local, memo_mix(caller ^ script, (uintptr_t)local)};
}

static struct known_stack *stack_at(struct known_stacks *known, unsigned name)
{
    return name ? (struct known_stack *)&known->room[name - 1] : NULL;
}

rprof_ref known_stack_find(struct writer *writer, struct standpoint standpoint)
{
    const struct sampling_part *part = writer->parts[PART_SAMPLING];
    struct known_stacks *known = part ? part->known_stacks : NULL;

    /* Another library may now be at the same addresses. */
    if (!known || known->unloads != binding_unloads())
        return 0;
    for (const struct known_stack *stack = stack_at(known, known->lists[standpoint.key % LISTS]);
         stack; stack = stack_at(known, stack->next)) {
        if (stack->key == standpoint.key && stack->trail.depth == standpoint.depth &&
            trail_is_current(&stack->trail))
            return stack->stack;
    }
    return 0;
}

/* When it is full, it starts again. */
static struct known_stacks *with_room(struct writer *writer)
{
    struct sampling_part *part = sampling_part(writer);

    if (part && !part->known_stacks)
        part->known_stacks = scratch_take(sizeof(struct known_stacks));

    struct known_stacks *known = part ? part->known_stacks : NULL;

    if (known && (known->unloads != binding_unloads() ||
                  known->used_words + sizeof(struct known_stack) / sizeof(uint64_t) > ROOM_WORDS)) {
        memset(known->lists, 0, sizeof(known->lists));
        known->used_words = 0;
        known->unloads = binding_unloads();
    }
    return known;
}

rprof_ref known_stack_learn(struct writer *writer, struct standpoint standpoint,
                            const uint64_t registers[4])
{
    struct known_stacks *known = with_room(writer);

    if (!known)
        return stack_intern(writer, unwind_from(writer, registers));

    uint16_t name = known->used_words + 1, *list = &known->lists[standpoint.key % LISTS];
    struct known_stack *stack = stack_at(known, name);

    stack->trail.depth = standpoint.depth;
    stack->stack = stack_intern(writer, unwind_with_trail(writer, registers, &stack->trail));
    if (stack->stack && !stack->trail.broken) {
        stack->key = standpoint.key;
        stack->next = *list;
        *list = name;
        known->used_words = (uint64_t *)&stack->trail.returns[stack->trail.count] - known->room;
    }
    return stack->stack;
}

struct walk {
    struct writer *writer;
    struct standpoint standpoint;
    uint64_t registers[4];
    rprof_ref stack;
};

static void learn(void *argument)
{
    struct walk *walk = argument;

    walk->stack = known_stack_learn(walk->writer, walk->standpoint, walk->registers);
}

rprof_ref known_stack_learn_here(struct writer *writer, struct standpoint standpoint)
{
    struct walk walk = {writer, standpoint};
    uint64_t mask = signals_block_all();

    capture_registers(&walk.registers);
    altstack_run(learn, &walk);
    signals_set_mask(mask);
    return walk.stack;
}
