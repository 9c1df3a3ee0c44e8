/*
 * The stack of a blocked thread, of whose registers the kernel shows only sp and pc. Code that is
 * built with frame pointers needs a third, unless a callee has saved it. Where none has, the stack
 * is searched for the return address, which is believed if a call precedes it and the walk from
 * there reaches the thread's first frame.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "outside/subject.h"
#include "rprof/names.h"
#include "symbols/unwinding.h"

enum {
#ifdef __x86_64__
    FP_REGISTER = 6,
    SP_REGISTER = 7,
#else
    FP_REGISTER = 29,
    SP_REGISTER = 31,
#endif
    WORD = sizeof(uint64_t),
    DEEPEST = 512,
    PROLOGUE_BYTES = 64,
    WINDOW_BYTES = 8192,
    SEARCHED_BYTES = 256 * 1024,
    MOST_STEPS = 16 * DEEPEST, /* those of the searches too */
};

/* 0 is a register that is not known. */
struct position {
    uint64_t pc; /* within its instruction: a return address has had 1 subtracted */
    uint64_t sp;
    uint64_t fp;
};

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST,
    STEP_FAILED,
};

struct walk {
    struct subject *subject;
    uint64_t pcs[DEEPEST];
    unsigned depth;
    unsigned steps;
    struct position at;
    uint64_t window_start;
    size_t window_bytes;
    uint8_t window[WINDOW_BYTES];
};

static bool read_stack(struct walk *walk, uint64_t address, uint64_t *word)
{
    if (walk->window_bytes < WORD || address - walk->window_start > walk->window_bytes - WORD) {
        walk->window_start = address;
        walk->window_bytes = subject_read(walk->subject, address, walk->window, WINDOW_BYTES);
    }
    if (walk->window_bytes < WORD)
        return false;
    memcpy(word, walk->window + (address - walk->window_start), WORD);
    return true;
}

static struct mapped_code code_at(struct subject *subject, uint64_t pc)
{
    return code_map_code(&subject->code, code_map_find(&subject->code, pc));
}

static uint64_t plus_register(const struct position *at, uint64_t number, uint64_t offset)
{
    uint64_t base = number == SP_REGISTER ? at->sp : number == FP_REGISTER ? at->fp : 0;

    return base ? base + offset : 0;
}

/* Compilers and signal frames need only these few operations. 0 if it cannot be had. */
static uint64_t evaluate(struct walk *walk, const Dwarf_Op *ops, size_t count, uint64_t cfa)
{
    uint64_t value = 0;

    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa)
            value = cfa;
        else if (op->atom == DW_OP_bregx)
            value = plus_register(&walk->at, op->number, op->number2);
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            value = plus_register(&walk->at, op->atom - DW_OP_breg0, op->number);
        else if (op->atom == DW_OP_plus_uconst)
            value += op->number;
        else if (op->atom != DW_OP_deref || !read_stack(walk, value, &value))
            return 0;
        if (!value)
            return 0;
    }
    return value;
}

/* `value` comes in as the callee's. Returns false if it is undefined in the caller, or 0. */
static bool restore(struct walk *walk, Dwarf_Frame *frame, int number, uint64_t cfa,
                    uint64_t *value)
{
    Dwarf_Op room[3], *ops;
    size_t count;

    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0) {
        *value = 0;
        return true;
    }
    if (!count)
        return !ops;
    if (read_stack(walk, evaluate(walk, ops, count, cfa), value))
        return *value;
    *value = 0;
    return true;
}

static enum step step_by_rules(struct walk *walk, Dwarf_Frame *frame)
{
    struct position caller = {.fp = walk->at.fp};
    bool is_signal;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_cfa(frame, &ops, &count) == 0)
        caller.sp = evaluate(walk, ops, count, 0);
    if (!restore(walk, frame, return_register, caller.sp, &caller.pc))
        return STEP_OUTERMOST;
    restore(walk, frame, FP_REGISTER, caller.sp, &caller.fp);
    if (!caller.pc || !caller.sp || (caller.sp <= walk->at.sp && !is_signal))
        return STEP_FAILED;
    caller.pc -= !is_signal;
    walk->at = caller;
    return STEP_TAKEN;
}

/* `record` is where a function has put its caller's frame pointer, below the return address. */
static enum step step_by_record(struct walk *walk, uint64_t record)
{
    struct position caller = {.sp = record + 2 * (uint64_t)WORD};

    if (caller.sp <= walk->at.sp || !read_stack(walk, record, &caller.fp) ||
        !read_stack(walk, record + WORD, &caller.pc) ||
        !code_map_find(&walk->subject->code, --caller.pc))
        return STEP_FAILED;
    walk->at = caller;
    return STEP_TAKEN;
}

/* Goes on from `at` for as long as it can. STEP_TAKEN if the stack is too deep. */
static enum step follow(struct walk *walk)
{
    struct subject *subject = walk->subject;
    enum step step = STEP_TAKEN;

    while (step == STEP_TAKEN && walk->depth < DEEPEST) {
        if (++walk->steps > MOST_STEPS || !code_map_find(&subject->code, walk->at.pc))
            return STEP_FAILED;

        struct mapped_code code = code_at(subject, walk->at.pc);
        Dwarf_Frame *frame = symbolizer_frame(subject->symbolizer, subject->profile,
                                              subject->code.pid, &code, walk->at.pc);

        walk->pcs[walk->depth++] = walk->at.pc;
        step = frame ? step_by_rules(walk, frame) : step_by_record(walk, walk->at.fp);
        free(frame);
    }
    return step;
}

enum call {
    NO_CALL,
    MAY_CALL_IT, /* through a pointer, or through a function that jumps to it */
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
        return callee == function ? CALLS_IT : MAY_CALL_IT;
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
    struct mapped_code code = code_at(subject, pc);

    return symbolizer_function_start(subject->symbolizer, subject->profile, subject->code.pid,
                                     &code, pc);
}

/* Whether the frames from `first` on are an earlier call's, and end where the true ones begin. */
static bool are_left_over(const struct walk *walk, unsigned first, uint64_t function)
{
    for (unsigned i = first + 1; i < walk->depth; i++) {
        if (call_before(walk->subject, walk->pcs[i] + 1, function) == CALLS_IT)
            return function_at(walk->subject, walk->pcs[i - 1]) != function;
    }
    return false;
}

/* Earlier calls leave their return addresses among a function's variables, so those are skipped. */
static enum step search(struct walk *walk, uint64_t stack_base)
{
    struct subject *subject = walk->subject;
    struct position lost = walk->at;
    uint64_t function = function_at(subject, lost.pc), word;
    uint64_t start = lost.sp + local_bytes(subject, function, lost.pc);
    /* Past the base lies another thread's stack. */
    uint64_t end = stack_base - lost.sp < SEARCHED_BYTES ? stack_base : lost.sp + SEARCHED_BYTES;
    unsigned depth = walk->depth;

    for (uint64_t slot = start; slot < end && read_stack(walk, slot, &word); slot += WORD) {
        if (!code_map_find(&subject->code, word - 1) ||
            call_before(subject, word, function) == NO_CALL ||
            step_by_record(walk, slot - WORD) != STEP_TAKEN)
            continue;

        enum step step = follow(walk);

        if (step != STEP_FAILED && !are_left_over(walk, depth, function))
            return step;
        walk->at = lost;
        walk->depth = depth;
    }
    return STEP_FAILED;
}

void sight_stack(struct subject *subject, int tid, const struct task_call *call,
                 struct sighting *sighting)
{
    struct walk walk = {subject, .at = {call->pc - (call->number != NO_SYSTEM_CALL), call->sp}};
    enum step step = follow(&walk);
    ais_id stack = 0;

    if (!walk.depth)
        return;
    if (step == STEP_FAILED) {
        step = search(&walk, subject_stack_base(subject, tid));
        sighting->estimated_stack = step != STEP_FAILED;
    }
    if (step != STEP_OUTERMOST)
        stack = symbolizer_push_marker(subject->profile, 0,
                                       step == STEP_FAILED ? "[incomplete]" : "[truncated]");
    while (walk.depth--) {
        uint64_t pc = walk.pcs[walk.depth];
        struct mapped_code code = code_at(subject, pc);

        if (!starts_with(base_name(code.path), "libais-agent.so"))
            stack = symbolizer_push_mapped(subject->symbolizer, subject->profile, subject->code.pid,
                                           stack, &code, pc);
    }
    sighting->stack = stack;
}
