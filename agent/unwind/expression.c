#include "unwind/cfi_program.h"

#include "registers.h"

enum operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then signed, and both again for 2, 4 and 8 bytes */
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
};

enum {
    STACK_TERMS = 6,
};

static const struct term unknown = {.base = TERM_UNKNOWN};

static struct term constant(uint64_t value)
{
    return (struct term){.base = TERM_CONSTANT, .offset = value};
}

struct term term_of_register(uint64_t number, uint64_t offset)
{
    return number < REGISTER_COUNT ? (struct term){.base = number, .offset = offset} : unknown;
}

static struct term plus(struct term term, uint64_t value)
{
    if (!term.indirect)
        term.offset += value;
    else if (__builtin_add_overflow(term.addend, (int64_t)value, &term.addend))
        return unknown;
    return term;
}

static struct term combine(unsigned operation, struct term left, struct term right)
{
    if (right.base != TERM_CONSTANT)
        return operation == OP_PLUS && left.base == TERM_CONSTANT ? plus(right, left.offset)
                                                                  : unknown;
    if (operation == OP_PLUS || operation == OP_MINUS)
        return plus(left, operation == OP_PLUS ? right.offset : -right.offset);
    if (left.base != TERM_CONSTANT)
        return unknown;

    switch (operation) {
    case OP_AND:
        return constant(left.offset & right.offset);
    case OP_MUL:
        return constant(left.offset * right.offset);
    case OP_SHL:
        return constant(right.offset < 64 ? left.offset << right.offset : 0);
    default:
        return constant((int64_t)left.offset >= (int64_t)right.offset);
    }
}

/* False unless the operation is one that pushes a value. */
static bool read_value(struct bytes *code, unsigned operation, uint64_t pc, struct term *value)
{
    if (operation >= OP_LIT0 && operation <= OP_LIT31) {
        *value = constant(operation - OP_LIT0);
    } else if (operation >= OP_BREG0 && operation <= OP_BREG31) {
        *value = term_of_register(operation - OP_BREG0, bytes_sleb(code));
        if (value->base == REGISTER_PC)
            *value = constant(pc + value->offset);
    } else if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        unsigned count = 1 << (operation - OP_CONST1U) / 2;

        *value = constant(operation & 1 ? bytes_signed(code, count) : bytes_unsigned(code, count));
    } else if (operation == OP_CONSTU || operation == OP_CONSTS) {
        *value = constant(operation == OP_CONSTU ? bytes_uleb(code) : bytes_sleb(code));
    } else {
        return false;
    }
    return true;
}

struct term expression_evaluate(struct bytes code, struct term start, uint64_t pc)
{
    struct term stack[STACK_TERMS] = {start};
    unsigned top = 0;

    while (code.left) {
        unsigned operation = bytes_unsigned(&code, 1);

        switch (operation) {
        case OP_DEREF:
            if (stack[top].indirect || stack[top].base == TERM_CONSTANT)
                return unknown;
            stack[top].indirect = true;
            break;
        case OP_PLUS_UCONST:
            stack[top] = plus(stack[top], bytes_uleb(&code));
            break;
        case OP_DROP:
        case OP_AND:
        case OP_MINUS:
        case OP_MUL:
        case OP_PLUS:
        case OP_SHL:
        case OP_GE:
            if (top-- == 0)
                return unknown;
            if (operation != OP_DROP)
                stack[top] = combine(operation, stack[top], stack[top + 1]);
            break;
        default:
            if (++top == STACK_TERMS || !read_value(&code, operation, pc, &stack[top]))
                return unknown;
        }
    }
    return code.failed ? unknown : stack[top];
}
