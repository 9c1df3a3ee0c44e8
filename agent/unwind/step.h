/* From one native frame to its caller's. Safe in a signal handler. */
#pragma once

#include "unwind/walker.h"

struct position {
    uint64_t pc; /* within the instruction that is running, or within the call */
    uint64_t stack;
    uint64_t frame;
    uint64_t base;
    bool interrupted;   /* by a signal, rather than waiting in a call */
    bool has_registers; /* the walker's saved registers are this frame's */
    bool guessed;       /* it was reached through a frame pointer */
};

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST,
    STEP_FAILED,
};

/* Starts from the walker's saved registers. */
void step_from_saved(struct walker *walker, struct position *position);

/* The rare parts of what follows. */
struct module *step_find_rule(struct walker *walker, const struct position *position,
                              struct rule *rule);
enum step step_without_table(struct walker *walker, struct position *position, enum rule_kind kind);

/* A coroutine from makecontext() returns to the first byte of a function, which no table covers. */
uint64_t step_coroutine_end(struct walker *walker);

/* The rule for a position, and its module: NULL in anonymous memory. */
ALWAYS_INLINE struct module *step_rule(struct walker *walker, const struct position *position,
                                       struct rule *rule)
{
    struct unwind_cache *cache = walker->cache;

    if (likely(memo_get(&cache->memo, position->pc, rule, sizeof(*rule)))) {
        struct module *module =
            rprof_acquire(&cache->modules.numbered[rule->module % MODULE_LIMIT]);

        if (likely(module && (module->permanent || modules_confirm(&walker->search, module))))
            return module;
    }
    return step_find_rule(walker, position, rule);
}

ALWAYS_INLINE bool register_value(const struct walker *walker, const struct position *position,
                                  unsigned number, uint64_t *value)
{
    if (number == REGISTER_STACK)
        *value = position->stack;
    else if (number == REGISTER_FRAME)
        *value = position->frame;
    else if (number == REGISTER_BASE)
        *value = position->base;
    else if (position->has_registers && number < REGISTER_PC)
        *value = saved_register(&walker->saved, number);
    else
        return false;
    return true;
}

ALWAYS_INLINE bool callers_value(struct walker *walker, const struct position *position,
                                 const struct rule *rule, enum column column, uint64_t cfa,
                                 uint64_t *value)
{
    int32_t where = rule->where[column];

    if (rule->place[column] == PLACE_CFA)
        return stack_memory_read(&walker->memory, cfa + where, value);
    if (rule->place[column] == PLACE_REGISTER)
        return register_value(walker, position, where, value);
    return rule->place[column] == PLACE_FRAME &&
           stack_memory_read(&walker->memory, position->frame + where, value);
}

ALWAYS_INLINE bool follow_rule(struct walker *walker, const struct position *position,
                               const struct rule *rule, struct position *caller)
{
    uint64_t cfa;

    if (!register_value(walker, position, rule->cfa_register, &cfa))
        return false;
    cfa += rule->cfa_offset;
    if (unlikely(rule->kind == RULE_INDIRECT) && !stack_memory_read(&walker->memory, cfa, &cfa))
        return false;
    caller->stack = cfa += rule->cfa_addend;
    /* A function that has saved nothing has kept what its caller needs. Assembly counts on that. */
    caller->has_registers = position->interrupted && cfa - position->stack <= sizeof(uint64_t);
    /* Either may stay unknown, and 0: that matters only if a frame further out needs it. */
    callers_value(walker, position, rule, COLUMN_FRAME, cfa, &caller->frame);
    callers_value(walker, position, rule, COLUMN_BASE, cfa, &caller->base);
    return callers_value(walker, position, rule, COLUMN_RETURN, cfa, &caller->pc) &&
           (cfa != position->stack || position->interrupted);
}

/* The caller's pc is still its return address. */
ALWAYS_INLINE enum step step_to(struct walker *walker, struct position *position,
                                struct position caller)
{
    uint64_t address = plain_return_address(caller.pc);

    caller.pc = address - 1;
    *position = caller;
    if (likely(walker->memory.span))
        return address ? STEP_TAKEN : STEP_OUTERMOST;
    stack_memory_enter(&walker->memory, caller.stack);
    return address && address != step_coroutine_end(walker) ? STEP_TAKEN : STEP_OUTERMOST;
}

ALWAYS_INLINE enum step step_out(struct walker *walker, struct position *position,
                                 const struct rule *rule)
{
    struct position caller = {0};

    if (unlikely(rule->kind != RULE_DIRECT && rule->kind != RULE_INDIRECT))
        return step_without_table(walker, position, rule->kind);
    return follow_rule(walker, position, rule, &caller) ? step_to(walker, position, caller)
                                                        : STEP_FAILED;
}
