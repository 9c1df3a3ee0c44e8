#include "lifecycle/sandbox.h"

#include <elf.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "platform/compiler.h"
#include "platform/memory.h"

extern INTERNAL const Elf64_Ehdr __ehdr_start;

/* What the filter's accumulator may hold when an instruction is reached; each is a bit. */
enum holding {
    CALL_NUMBER = 1,
    ARCHITECTURE = 2,
    ANYTHING = 4,
};

enum {
    LONGEST_FILTER = BPF_MAXINSNS,
};

struct walk {
    uint32_t call;
    uint8_t reached[LONGEST_FILTER / 2];
};

static void reach(struct walk *walk, uint64_t at, enum holding holding)
{
    if (at < LONGEST_FILTER)
        walk->reached[at / 2] |= holding << (at % 2 * 4);
}

static bool passes(const struct sock_filter *jump, uint32_t value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return value & jump->k;
    }
}

static void follow_jump(struct walk *walk, const struct sock_filter *jump, uint64_t next,
                        enum holding holding)
{
    const uint32_t architecture = __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE | __ehdr_start.e_machine;
    bool known = holding != ANYTHING && BPF_SRC(jump->code) == BPF_K;
    bool passed = passes(jump, holding == CALL_NUMBER ? walk->call : architecture);

    if (BPF_OP(jump->code) == BPF_JA) {
        reach(walk, next + jump->k, holding);
        return;
    }
    if (!known || passed)
        reach(walk, next + jump->jt, holding);
    if (!known || !passed)
        reach(walk, next + jump->jf, holding);
}

static enum holding loaded_by(const struct sock_filter *instruction)
{
    if (instruction->code != (BPF_LD | BPF_W | BPF_ABS))
        return ANYTHING;
    if (instruction->k == offsetof(struct seccomp_data, nr))
        return CALL_NUMBER;
    return instruction->k == offsetof(struct seccomp_data, arch) ? ARCHITECTURE : ANYTHING;
}

static enum rprof_call_fate fate_by(const struct sock_filter *verdict)
{
    uint32_t action = verdict->k & SECCOMP_RET_ACTION_FULL;

    if (BPF_RVAL(verdict->code) != BPF_K || action == SECCOMP_RET_KILL_PROCESS ||
        action == SECCOMP_RET_KILL_THREAD || action == SECCOMP_RET_TRAP)
        return RPROF_CALL_FATAL;
    return action == SECCOMP_RET_ERRNO ? RPROF_CALL_REFUSED : RPROF_CALL_PERMITTED;
}

/* A filter jumps only forwards, so one pass follows every path. */
enum rprof_call_fate filter_fate(const void *filter, long call)
{
    const struct sock_fprog *program = filter;
    struct walk walk = {.call = call, .reached = {ANYTHING}};
    enum rprof_call_fate best = RPROF_CALL_REFUSED;

    for (uint32_t at = 0; at < program->len; at++) {
        const struct sock_filter *instruction = &program->filter[at];

        for (enum holding holding = CALL_NUMBER; holding <= ANYTHING; holding <<= 1) {
            if (!(walk.reached[at / 2] >> (at % 2 * 4) & holding))
                continue;
            if (BPF_CLASS(instruction->code) == BPF_JMP)
                follow_jump(&walk, instruction, at + 1, holding);
            else if (BPF_CLASS(instruction->code) != BPF_RET)
                reach(&walk, at + 1, loaded_by(instruction));
            else if (fate_by(instruction) == RPROF_CALL_FATAL)
                return RPROF_CALL_FATAL;
            else if (fate_by(instruction) == RPROF_CALL_PERMITTED)
                best = RPROF_CALL_PERMITTED;
        }
    }
    return best;
}

static bool is_all_readable(const void *start, size_t bytes)
{
    uintptr_t address = (uintptr_t)start;

    for (uintptr_t page = page_floor(address); page < address + bytes; page += SMALLEST_PAGE) {
        if (!page_is_readable(page))
            return false;
    }
    return address + bytes > address;
}

bool filter_is_well_formed(const struct sock_fprog *filter)
{
    return is_all_readable(filter, sizeof(*filter)) && filter->len <= LONGEST_FILTER &&
           is_all_readable(filter->filter, filter->len * sizeof(*filter->filter));
}
