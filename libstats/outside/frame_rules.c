#include "outside/frame_rules.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/index.h"
#include "outside/subject.h"
#include "rprof/names.h"
#include "symbols/unwinding.h"

enum {
    KEPT_RULES = 2048,
};

static struct frame_rule expression(const Dwarf_Op *ops, size_t count)
{
    struct frame_rule rule = {count <= RULE_OPERATIONS ? RULE_EXPRESSION : RULE_UNKNOWN};

    for (const Dwarf_Op *op = ops; rule.sort && op < ops + count; op++) {
        struct rule_operation kept = {op->atom, 0, (int32_t)op->number};

        if (op->atom == DW_OP_bregx)
            kept = (struct rule_operation){DW_OP_bregx, op->number, (int32_t)op->number2};
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            kept = (struct rule_operation){DW_OP_bregx, op->atom - DW_OP_breg0, kept.offset};
        rule.operations[rule.count++] = kept;
    }
    return rule;
}

static struct frame_rule rule_for(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *ops;
    size_t count;

    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return (struct frame_rule){RULE_UNKNOWN};
    if (!count)
        return (struct frame_rule){ops ? RULE_UNDEFINED : RULE_UNCHANGED};
    return expression(ops, count);
}

static struct frame_rule from_cfa(int32_t offset)
{
    return (struct frame_rule){
        RULE_EXPRESSION, 2, {{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, 0, offset}}};
}

/* The goroutine that called one of these is not waiting for it, and may be running elsewhere. */
static bool leaves_goroutine(struct subject *subject, const struct frame_rules *rules)
{
    ais_id stack =
        subject_push(subject, subject->profile, 0, &(struct raw_frame){rules->pc}, rules->region);
    const struct ais_frame *frame = ais_profile_row(subject->profile, AIS_FRAMES, stack);
    const struct ais_function *function =
        frame ? location_function(subject->profile, frame->location) : NULL;

    return !function || starts_with(function->name, "runtime.mcall") ||
           starts_with(function->name, "runtime.morestack");
}

/* Its frame pointer leads to the other stack. */
static void describe_switch(struct frame_rules *rules)
{
    rules->exist = rules->switches_stack = true;
    rules->cfa = (struct frame_rule){RULE_EXPRESSION, 1, {{DW_OP_bregx, FP_REGISTER, 16}}};
    rules->return_address = from_cfa(-8);
    rules->fp = from_cfa(-16);
}

/* Frame pointers alone would skip the caller of a function that has no frame. */
static void describe_go_frame(struct frame_rules *rules, const struct go_frame *frame)
{
    int32_t bytes = (int32_t)frame->bytes, word = sizeof(uint64_t);
    struct frame_rule unchanged = {RULE_UNCHANGED};

    rules->exist = true;
#ifdef __x86_64__
    rules->return_address = from_cfa(-word);
    rules->fp = bytes ? from_cfa(-2 * word) : unchanged;
    bytes += word;
#else
    rules->return_address = bytes ? from_cfa(-bytes) : unchanged;
    rules->fp = bytes ? from_cfa(-bytes - word) : unchanged;
#endif
    rules->cfa = (struct frame_rule){RULE_EXPRESSION, 1, {{DW_OP_bregx, SP_REGISTER, bytes}}};
    if (frame->is_outermost)
        rules->return_address.sort = RULE_UNDEFINED;
}

static void look_up(struct subject *subject, struct frame_rules *rules)
{
    struct mapped_code code = code_map_code(&subject->code, rules->region);
    struct go_frame go;

    if (symbolizer_go_frame(subject->symbolizer, subject->profile, subject->code.pid, &code,
                            rules->pc, &go)) {
        go.is_outermost |= go.switches_stack && leaves_goroutine(subject, rules);
        if (go.is_outermost || !go.switches_stack)
            describe_go_frame(rules, &go);
        else
            describe_switch(rules);
        return;
    }

    Dwarf_Frame *frame = symbolizer_frame(subject->symbolizer, subject->profile, subject->code.pid,
                                          &code, rules->pc);
    Dwarf_Op *ops;
    size_t count;

    if (!frame)
        return;
    rules->exist = true;
    rules->return_address = rule_for(frame, dwarf_frame_info(frame, NULL, NULL, &rules->is_signal));
    rules->fp = rule_for(frame, FP_REGISTER);
    if (dwarf_frame_cfa(frame, &ops, &count) == 0)
        rules->cfa = expression(ops, count);
    free(frame);
}

const struct frame_rules *frame_rules_at(struct subject *subject, uint32_t region, uint64_t pc)
{
    if (!subject->rules && !(subject->rules = calloc(KEPT_RULES, sizeof(*subject->rules))))
        return NULL;

    struct frame_rules *rules = &subject->rules[hash_mix(0, pc) % KEPT_RULES];

    if (rules->pc != pc || rules->region != region) {
        *rules = (struct frame_rules){pc, region};
        look_up(subject, rules);
    }
    return rules->exist ? rules : NULL;
}
