#include "unwind/step.h"

#include "platform/next.h"

enum {
    ENTRY_CODE_BYTES = 128,
    LARGEST_GUESSED_FRAME = 1 << 20,
};

_Static_assert(sizeof(struct rule) == MEMO_WORDS * sizeof(uint64_t), "a rule fills an entry");

/* Where there is no table, two kinds of code are known by the instructions that run next. */
static struct rule rule_from_code(const struct position *position)
{
    static const struct rule trampoline = {
        .kind = RULE_DIRECT,
        .cfa_register = REGISTER_STACK,
        .cfa_offset = 16,
        .place = {PLACE_CFA, TRAMPOLINE_SAVES_FRAME ? PLACE_CFA : PLACE_REGISTER, PLACE_REGISTER},
        .where = {-8, TRAMPOLINE_SAVES_FRAME ? -16 : REGISTER_FRAME, REGISTER_BASE},
    };
    char code[sizeof(uint64_t)] = {0};

    memory_read_some(code, position->pc + !position->interrupted, sizeof(code));
    if (memcmp(code, TRAMPOLINE_RETURN_CODE, sizeof(TRAMPOLINE_RETURN_CODE) - 1) == 0)
        return trampoline;
    if (memcmp(code, SIGNAL_RETURN_CODE, sizeof(SIGNAL_RETURN_CODE) - 1) == 0)
        return (struct rule){.kind = RULE_SIGNAL};
    return (struct rule){.kind = RULE_NONE};
}

static struct rule rule_in_module(struct walker *walker, struct module *module,
                                  const struct position *position)
{
    struct rule rule = module_rule(module, position->pc, walker->search.buffer);

    /* The loader's entry point is in no table. */
    if (rule.kind == RULE_NONE && position->pc - module->entry_point < ENTRY_CODE_BYTES &&
        module->permanent)
        rule.kind = RULE_OUTERMOST;
    if (rule.kind == RULE_NONE)
        rule = rule_from_code(position);
    rule.module = module->number;
    /* A read fails if the module was unloaded meanwhile, which says nothing of its next load. */
    if (module->permanent || module_is_loaded(module, walker->search.buffer))
        memo_put(&walker->cache->memo, position->pc, &rule, sizeof(rule));
    return rule;
}

struct module *step_find_rule(struct walker *walker, const struct position *position,
                              struct rule *rule)
{
    struct module *module = modules_find(&walker->search, position->pc);

    /* Compiled code's rules are not remembered, so only the first frame of a run is looked at. */
    if (module)
        *rule = rule_in_module(walker, module, position);
    else
        *rule = position->guessed ? (struct rule){.kind = RULE_NONE} : rule_from_code(position);
    return module;
}

void step_from_saved(struct walker *walker, struct position *position)
{
    *position = (struct position){
        .pc = saved_register(&walker->saved, REGISTER_PC),
        .stack = saved_register(&walker->saved, REGISTER_STACK),
        .frame = saved_register(&walker->saved, REGISTER_FRAME),
        .base = saved_register(&walker->saved, REGISTER_BASE),
        .interrupted = true,
        .has_registers = true,
    };
    stack_memory_enter(&walker->memory, position->stack);
}

/* A frame pointer points at the caller's, which the return address follows. */
static bool follow_frame_pointer(struct walker *walker, const struct position *position,
                                 struct position *caller)
{
    caller->stack = position->frame + 2 * sizeof(uint64_t);
    caller->guessed = true;
    return position->frame - position->stack < LARGEST_GUESSED_FRAME &&
           stack_memory_read(&walker->memory, position->frame, &caller->frame) &&
           stack_memory_read(&walker->memory, position->frame + sizeof(uint64_t), &caller->pc) &&
           caller->pc >= SMALLEST_PAGE;
}

static enum step cross_signal_frame(struct walker *walker, struct position *position)
{
    if (!memory_read(&walker->saved, position->stack + SIGNAL_REGISTERS_OFFSET,
                     sizeof(walker->saved)))
        return STEP_FAILED;
    step_from_saved(walker, position);
    return STEP_TAKEN;
}

uint64_t step_coroutine_end(struct walker *walker)
{
    static uint64_t known;
    ucontext_t *context = (ucontext_t *)walker->search.buffer;

    if (!rprof_load(&known) && NEXT(makecontext)) {
        memset(context, 0, sizeof(*context));
        context->uc_stack = (stack_t){.ss_sp = context + 1, .ss_size = SMALLEST_PAGE};
        NEXT(makecontext)(context, NULL, 0);
        rprof_store(&known, context_return_address(context));
    }
    return rprof_load(&known);
}

enum step step_without_table(struct walker *walker, struct position *position, enum rule_kind kind)
{
    struct position caller = {0};

    if (kind == RULE_SIGNAL)
        return cross_signal_frame(walker, position);
    if (kind == RULE_OUTERMOST || (position->guessed && !position->frame))
        return STEP_OUTERMOST;
    if (!follow_frame_pointer(walker, position, &caller))
        return STEP_FAILED;
    return step_to(walker, position, caller);
}
