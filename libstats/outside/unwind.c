/*
 * Of a blocked thread's registers the kernel shows only sp and pc. Code that is built with frame
 * pointers needs a third, unless a callee has saved it. Where none has, the stack is searched for
 * the return address, which is believed if a call precedes it and the walk from there reaches the
 * thread's first frame. The same search leads out of code that has no unwinding tables, as musl's.
 */
#include "outside/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "outside/frame_rules.h"
#include "outside/subject.h"
#include "symbols/unwinding.h"

enum {
    WORD = sizeof(uint64_t),
    PROLOGUE_BYTES = 64,
    WINDOW_BYTES = 8192,
    SEARCHED_BYTES = 256 * 1024,
    NEAR_BYTES = 1024,
    MOST_STEPS = 16 * RAW_STACK_FRAMES, /* those of the searches too */
};

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST,
    STEP_FAILED,
};

struct walk {
    struct subject *subject;
    struct raw_stack *stack;
    struct position at;
    unsigned steps;
    unsigned chained; /* steps in a row by frame pointers */
    bool has_rules;   /* the latest frame had */
    bool ran_out;     /* of the copy */
    const uint8_t *window;
    uint64_t window_start;
    size_t window_bytes;
    uint8_t *buffer; /* for the window; NULL if that is a copy */
};

static bool read_stack(struct walk *walk, uint64_t address, uint64_t *word)
{
    if (walk->window_bytes < WORD || address - walk->window_start > walk->window_bytes - WORD) {
        if (!walk->buffer) {
            walk->ran_out |= walk->has_rules && address > walk->window_start;
            return false;
        }
        if (!address)
            return false;
        walk->window_start = address;
        walk->window_bytes = subject_read(walk->subject, address, walk->buffer, WINDOW_BYTES);
    }
    if (walk->window_bytes < WORD)
        return false;
    memcpy(word, walk->window + (address - walk->window_start), WORD);
    return true;
}

static uint64_t plus_register(const struct position *at, unsigned number, int32_t offset)
{
    uint64_t base = number == SP_REGISTER ? at->sp : number == FP_REGISTER ? at->fp : 0;

    return base ? base + offset : 0;
}

/* 0 if it cannot be had. */
static uint64_t evaluate(struct walk *walk, const struct frame_rule *rule, uint64_t cfa)
{
    uint64_t value = 0;

    for (const struct rule_operation *op = rule->operations; op < rule->operations + rule->count;
         op++) {
        if (op->atom == DW_OP_call_frame_cfa)
            value = cfa;
        else if (op->atom == DW_OP_bregx)
            value = plus_register(&walk->at, op->base, op->offset);
        else if (op->atom == DW_OP_plus_uconst)
            value += op->offset;
        else if (op->atom != DW_OP_deref || !read_stack(walk, value, &value))
            return 0;
        if (!value)
            return 0;
    }
    return value;
}

/* `value` comes in as the callee's. Returns false if it is undefined in the caller, or 0. */
static bool restore(struct walk *walk, const struct frame_rule *rule, uint64_t cfa, uint64_t *value)
{
    if (rule->sort == RULE_UNDEFINED || rule->sort == RULE_UNCHANGED)
        return rule->sort == RULE_UNCHANGED;
    if (read_stack(walk, evaluate(walk, rule, cfa), value))
        return *value;
    *value = 0;
    return true;
}

static enum step step_by_rules(struct walk *walk, const struct frame_rules *rules)
{
    struct position caller = {walk->at.link, evaluate(walk, &rules->cfa, 0), walk->at.fp};
    /* A function that keeps its return address in a register may use no stack. */
    uint64_t lowest = walk->at.sp + !walk->at.link;

    if (!restore(walk, &rules->return_address, caller.sp, &caller.pc))
        return STEP_OUTERMOST;
    /* An epilogue's rules go on naming the slot that it has just popped. */
    if (evaluate(walk, &rules->fp, caller.sp) - 1 >= walk->at.sp - 1)
        restore(walk, &rules->fp, caller.sp, &caller.fp);
    if (rules->switches_stack && !code_map_find(&walk->subject->code, caller.pc))
        return STEP_OUTERMOST;
    if (!caller.pc || !caller.sp ||
        (caller.sp < lowest && !rules->is_signal && !rules->switches_stack))
        return STEP_FAILED;
    caller.pc -= !rules->is_signal;
    walk->at = caller;
    walk->chained = 0;
    return STEP_TAKEN;
}

/* `record` is where a function has put its caller's frame pointer, below the return address. */
static enum step step_by_record(struct walk *walk, uint64_t record)
{
    struct position caller = {.sp = record + 2 * (uint64_t)WORD};

    /* A chain ends in 0, but a single 0 may be anything. */
    if (!record && walk->chained > 1)
        return STEP_OUTERMOST;
    if (caller.sp <= walk->at.sp || !read_stack(walk, record, &caller.fp) ||
        !read_stack(walk, record + WORD, &caller.pc) ||
        !code_map_find(&walk->subject->code, --caller.pc))
        return STEP_FAILED;
    walk->at = caller;
    walk->chained++;
    return STEP_TAKEN;
}

/* Goes on from `at` for as long as it can. STEP_TAKEN if the stack is too deep. */
static enum step follow(struct walk *walk)
{
    struct raw_stack *stack = walk->stack;
    enum step step = STEP_TAKEN;

    while (step == STEP_TAKEN && stack->count < RAW_STACK_FRAMES) {
        uint64_t pc = walk->at.pc;
        uint32_t region = code_map_find(&walk->subject->code, pc);

        walk->subject->code.is_stale |= !region;
        if (++walk->steps > MOST_STEPS || !region)
            return STEP_FAILED;

        const struct frame_rules *rules = frame_rules_at(walk->subject, region, pc);

        walk->has_rules = rules;
        step = rules ? step_by_rules(walk, rules) : step_by_record(walk, walk->at.fp);
        stack->frames[stack->count++] =
            (struct raw_frame){pc, step == STEP_TAKEN ? walk->at.sp : 0};
    }
    return step;
}

enum call {
    NO_CALL,
    MAY_CALL_IT,   /* through a pointer */
    CALLS_ANOTHER, /* which may jump to it */
    CALLS_IT,
};

#ifdef __x86_64__
static uint64_t relative(uint64_t next, const uint8_t *bytes)
{
    int32_t distance;

    memcpy(&distance, bytes, sizeof(distance));
    return next + distance;
}

/* Where a stub of the PLT leads; any other code is its own destination. */
static uint64_t through_stub(const struct subject *subject, uint64_t address)
{
    uint8_t code[11] = {0};
    size_t at = 0;

    subject_read(subject, address, code, sizeof(code));
    at += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    at += code[at] == 0xf2;                                 /* bnd */
    if (code[at] != 0xff || code[at + 1] != 0x25)
        return address;
    return subject_word(subject, relative(address + at + 6, code + at + 2));
}

/* The length of a call through a register or memory, by its ModRM and SIB bytes; or 0. */
static size_t indirect_call_bytes(const uint8_t *code)
{
    unsigned mode = code[1] >> 6, base = code[1] & 7;
    bool has_index = mode != 3 && base == 4;

    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 2 || (mode == 0 && (has_index ? code[2] & 7 : base) == 5))
        return 6 + has_index;
    return 2 + has_index + (mode == 1);
}

static enum call call_before(const struct subject *subject, uint64_t address, uint64_t function)
{
    uint8_t code[8] = {0}, *end = code + 7;
    uint64_t callee = 0;

    subject_read(subject, address - 7, code, 7);
    if (end[-5] == 0xe8)
        callee = through_stub(subject, relative(address, end - 4));
    else if (end[-6] == 0xff && end[-5] == 0x15)
        callee = subject_word(subject, relative(address, end - 4));
    if (callee)
        return callee == function ? CALLS_IT : CALLS_ANOTHER;
    for (size_t bytes = 2; bytes <= 7; bytes++) {
        if (indirect_call_bytes(end - bytes) == bytes)
            return MAY_CALL_IT;
    }
    return NO_CALL;
}

/* What the function's first `sub $N, %rsp` sets aside. */
static uint64_t local_bytes(const struct subject *subject, uint64_t function, uint64_t pc)
{
    uint8_t code[PROLOGUE_BYTES];
    size_t bytes = subject_read(subject, function, code, sizeof(code));

    for (size_t at = 0; at + 7 <= bytes && function + at < pc; at++) {
        if (memcmp(code + at, "\x48\x83\xec", 3) == 0)
            return code[at + 3] & INT8_MAX;
        if (memcmp(code + at, "\x48\x81\xec", 3) == 0)
            return relative(0, code + at + 3);
    }
    return 0;
}
#else
/* Here a frame record does not show where the caller's stack ends, so nothing is searched. */
static enum call call_before(const struct subject *subject, uint64_t address, uint64_t function)
{
    (void)subject, (void)address, (void)function;
    return NO_CALL;
}

static uint64_t local_bytes(const struct subject *subject, uint64_t function, uint64_t pc)
{
    (void)subject, (void)function, (void)pc;
    return 0;
}
#endif

static uint64_t function_at(struct subject *subject, uint64_t pc)
{
    struct mapped_code code = code_map_code(&subject->code, code_map_find(&subject->code, pc));

    return symbolizer_function_start(subject->symbolizer, subject->profile, subject->code.pid,
                                     &code, pc);
}

/* Whether the frames from `first` on are an earlier call's, and end where the true ones begin. */
static bool are_left_over(const struct walk *walk, size_t first, uint64_t function)
{
    const struct raw_frame *frames = walk->stack->frames;

    for (size_t i = first + 1; i < walk->stack->count; i++) {
        if (call_before(walk->subject, frames[i].address + 1, function) == CALLS_IT)
            return function_at(walk->subject, frames[i - 1].address) != function;
    }
    return false;
}

/*
 * A libc without tables also starts the thread, so no walk reaches its first frame. There it must
 * do that the frames from `first` on lead from call to call, and back into such code.
 */
static bool lead_back_to_libc(struct walk *walk, size_t first)
{
    const struct raw_stack *stack = walk->stack;

    if (walk->has_rules || stack->count < first + 2)
        return false;

    uint64_t pc = stack->frames[first].address;

    if (!frame_rules_at(walk->subject, code_map_find(&walk->subject->code, pc), pc))
        return false;
    /* Then it is left over from an earlier call that the same caller made. */
    if (call_before(walk->subject, stack->frames[first + 1].address + 1,
                    function_at(walk->subject, pc)) == CALLS_ANOTHER)
        return false;
    for (size_t i = first + 1; i < stack->count; i++) {
        if (call_before(walk->subject, stack->frames[i].address + 1, 0) == NO_CALL)
            return false;
    }
    return true;
}

/* Earlier calls leave their return addresses among a function's variables, so those are skipped. */
static enum step search(struct walk *walk, uint64_t bytes)
{
    struct subject *subject = walk->subject;
    struct position lost = walk->at;
    bool lacks_rules = !walk->has_rules;
    uint64_t function = function_at(subject, lost.pc), word;
    uint64_t start = lost.sp + local_bytes(subject, function, lost.pc);
    size_t depth = walk->stack->count;

    for (uint64_t slot = start; slot < lost.sp + bytes && read_stack(walk, slot, &word);
         slot += WORD) {
        if (!code_map_find(&subject->code, word - 1) ||
            call_before(subject, word, function) == NO_CALL)
            continue;
        walk->at = (struct position){word - 1, slot + WORD, lost.fp};
        walk->chained = 1;
        if (slot > lost.sp)
            read_stack(walk, slot - WORD, &walk->at.fp);

        enum step step = follow(walk);
        bool is_sound = step != STEP_FAILED || (lacks_rules && slot - start < NEAR_BYTES &&
                                                lead_back_to_libc(walk, depth));

        if (is_sound && !are_left_over(walk, depth, function)) {
            walk->stack->frames[depth - 1].cfa = slot + WORD;
            walk->stack->estimated = true;
            return step;
        }
        walk->stack->count = depth;
    }
    walk->ran_out = false;
    return STEP_FAILED;
}

/* The innermost frame may be in a library that has just been loaded, or in a new program. */
static enum step begin(struct walk *walk)
{
    if (!code_map_find(&walk->subject->code, walk->at.pc))
        walk->subject->code.is_stale = true;
    subject_renew(walk->subject);
    walk->stack->count = 0;
    walk->stack->estimated = false;
    return follow(walk);
}

static void finish(const struct walk *walk, enum step step)
{
    walk->stack->marker = step == STEP_OUTERMOST || !walk->stack->count ? NULL
                          : step == STEP_FAILED && !walk->ran_out       ? MARKER_INCOMPLETE
                                                                        : MARKER_TRUNCATED;
}

void unwind_blocked(struct subject *subject, int tid, struct position from, struct raw_stack *stack)
{
    uint8_t buffer[WINDOW_BYTES];
    struct walk walk = {subject, stack, from, .window = buffer, .buffer = buffer};
    enum step step = begin(&walk);

    if (step == STEP_FAILED && stack->count) {
        /* Past the base lies another thread's stack. */
        uint64_t left = subject_stack_base(subject, tid) - walk.at.sp;

        step = search(&walk, left < SEARCHED_BYTES ? left : SEARCHED_BYTES);
    }
    finish(&walk, step);
}

void unwind_copy(struct subject *subject, struct position from, const void *copy, size_t bytes,
                 struct raw_stack *stack)
{
    struct walk walk = {
        subject, stack, from, .window = copy, .window_start = from.sp, .window_bytes = bytes};
    enum step step = begin(&walk);

    if (step == STEP_FAILED && stack->count && !walk.has_rules && !walk.ran_out)
        step = search(&walk, NEAR_BYTES);
    finish(&walk, step);
}
