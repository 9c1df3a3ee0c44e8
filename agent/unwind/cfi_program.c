#include "unwind/cfi_program.h"

#include "registers.h"

enum instruction {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These three hold their first operand in the low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    REMEMBERED_ROWS = 4,
};

struct machine {
    const struct cfi_program *program;
    struct bytes code;
    uint64_t pc;
    uint64_t location;
    struct rule row;
    struct rule initial;
    struct rule remembered[REMEMBERED_ROWS];
    unsigned depth;
};

static bool fits(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

/* COLUMNS for a register that is not followed. */
static enum column column_of(const struct machine *machine, uint64_t number)
{
    if (number == machine->program->return_register)
        return COLUMN_RETURN;
    return number == REGISTER_FRAME  ? COLUMN_FRAME
           : number == REGISTER_BASE ? COLUMN_BASE
                                     : COLUMNS;
}

static void set_place(struct machine *machine, uint64_t number, enum place place, uint64_t where)
{
    enum column column = column_of(machine, number);
    bool valid = place == PLACE_REGISTER ? where < REGISTER_COUNT : fits(where);

    if (column == COLUMNS)
        return;
    machine->row.place[column] = valid ? place : PLACE_UNKNOWN;
    machine->row.where[column] = valid ? (int32_t)where : 0;
}

static void restore_place(struct machine *machine, uint64_t number)
{
    enum column column = column_of(machine, number);

    if (column != COLUMNS)
        set_place(machine, number, machine->initial.place[column], machine->initial.where[column]);
}

static void set_cfa(struct machine *machine, struct term term)
{
    bool valid = term.base < REGISTER_COUNT && fits(term.offset) && term.addend <= UINT8_MAX;

    machine->row.kind = !valid ? RULE_NONE : term.indirect ? RULE_INDIRECT : RULE_DIRECT;
    machine->row.cfa_register = valid ? term.base : TERM_UNKNOWN;
    machine->row.cfa_offset = (int32_t)term.offset;
    machine->row.cfa_addend = (uint8_t)term.addend;
}

static struct term evaluate(struct machine *machine, struct term start)
{
    struct bytes *code = &machine->code;

    return expression_evaluate(bytes_take(code, bytes_uleb(code)), start, machine->pc);
}

static void set_place_by_expression(struct machine *machine, uint64_t number)
{
    struct term term = evaluate(machine, (struct term){.base = TERM_CFA});
    enum place place = PLACE_UNKNOWN;

    if (!term.indirect && (term.base == TERM_CFA || term.base == REGISTER_FRAME))
        place = term.base == TERM_CFA ? PLACE_CFA : PLACE_FRAME;
    set_place(machine, number, place, term.offset);
}

/* The instructions whose first operand is a register. */
static bool describe_register(struct machine *machine, unsigned instruction, uint64_t number)
{
    struct bytes *code = &machine->code;
    uint64_t factor = machine->program->data_factor;

    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
        set_place(machine, number, PLACE_CFA, bytes_uleb(code) * factor);
        return true;
    case CFA_OFFSET_EXTENDED_SF:
        set_place(machine, number, PLACE_CFA, bytes_sleb(code) * factor);
        return true;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_place(machine, number, PLACE_CFA, -bytes_uleb(code) * factor);
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_place(machine, number);
        return true;
    case CFA_UNDEFINED:
        set_place(machine, number, PLACE_UNDEFINED, 0);
        return true;
    case CFA_SAME_VALUE:
        set_place(machine, number, PLACE_REGISTER, number);
        return true;
    case CFA_REGISTER:
        set_place(machine, number, PLACE_REGISTER, bytes_uleb(code));
        return true;
    case CFA_EXPRESSION:
        set_place_by_expression(machine, number);
        return true;
    case CFA_VAL_EXPRESSION:
        bytes_take(code, bytes_uleb(code));
        set_place(machine, number, PLACE_UNKNOWN, 0);
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        bytes_sleb(code);
        set_place(machine, number, PLACE_UNKNOWN, 0);
        return true;
    case CFA_DEF_CFA:
        set_cfa(machine, term_of_register(number, bytes_uleb(code)));
        return true;
    case CFA_DEF_CFA_SF:
        set_cfa(machine, term_of_register(number, bytes_sleb(code) * factor));
        return true;
    case CFA_DEF_CFA_REGISTER:
        set_cfa(machine, term_of_register(number, machine->row.cfa_offset));
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, unsigned instruction)
{
    const struct cfi_program *program = machine->program;
    struct bytes *code = &machine->code;
    unsigned operand = instruction & 0x3f;

    switch (instruction < CFA_ADVANCE_LOC ? instruction : instruction - operand) {
    case CFA_ADVANCE_LOC:
        machine->location += operand * program->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location +=
            bytes_unsigned(code, 1 << (instruction - CFA_ADVANCE_LOC1)) * program->code_factor;
        return true;
    case CFA_SET_LOC:
        machine->location = bytes_pointer(code, program->pointer_encoding);
        return true;
    case CFA_OFFSET:
        return describe_register(machine, CFA_OFFSET_EXTENDED, operand);
    case CFA_RESTORE:
        return describe_register(machine, CFA_RESTORE_EXTENDED, operand);
    case CFA_DEF_CFA_OFFSET:
        return describe_register(machine, CFA_DEF_CFA, machine->row.cfa_register);
    case CFA_DEF_CFA_OFFSET_SF:
        return describe_register(machine, CFA_DEF_CFA_SF, machine->row.cfa_register);
    case CFA_DEF_CFA_EXPRESSION:
        set_cfa(machine, evaluate(machine, (struct term){.base = TERM_UNKNOWN}));
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->depth == REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->depth == 0)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case CFA_GNU_ARGS_SIZE:
        bytes_uleb(code);
        return true;
    case CFA_NEGATE_RA_STATE: /* every return address is stripped of its signature anyway */
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case CFA_NOP:
        return true;
    default:
        return describe_register(machine, instruction, bytes_uleb(code));
    }
}

static bool run(struct machine *machine, struct bytes code)
{
    machine->code = code;
    while (machine->code.left && machine->location <= machine->pc) {
        if (!execute(machine, bytes_unsigned(&machine->code, 1)) || machine->code.failed)
            return false;
    }
    return true;
}

struct rule cfi_run(const struct cfi_program *program, uint64_t pc)
{
    struct machine machine = {
        .program = program,
        .pc = pc,
        .location = program->start,
        .row.cfa_register = TERM_UNKNOWN,
    };

    set_place(&machine, REGISTER_FRAME, PLACE_REGISTER, REGISTER_FRAME);
    set_place(&machine, REGISTER_BASE, PLACE_REGISTER, REGISTER_BASE);
    set_place(&machine, program->return_register, PLACE_REGISTER, program->return_register);

    bool valid = run(&machine, program->initial);

    machine.initial = machine.row;
    if (!valid || !run(&machine, program->instructions) ||
        (program->cut_short && machine.location <= pc))
        return (struct rule){.kind = RULE_NONE};
    if (machine.row.place[COLUMN_RETURN] == PLACE_UNDEFINED)
        return (struct rule){.kind = RULE_OUTERMOST};
    return machine.row;
}
