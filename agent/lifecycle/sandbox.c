#include "lifecycle/sandbox.h"

#include <elf.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "lifecycle/attach.h"
#include "lifecycle/exit.h"
#include "lifecycle/ownership.h"
#include "platform/kernel.h"
#include "platform/memory.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "sampling/events.h"

extern INTERNAL const Elf64_Ehdr __ehdr_start;

/* What the agent may ask of the kernel under the default settings. */
static const uint16_t agent_calls[] = {
    SYS_clock_gettime, SYS_close,        SYS_faccessat,     SYS_fchmod,
    SYS_fcntl,         SYS_fgetxattr,    SYS_fstat,         SYS_fstatfs,
    SYS_ftruncate,     SYS_futex,        SYS_getcpu,        SYS_getcwd,
    SYS_getdents64,    SYS_geteuid,      SYS_getresgid,     SYS_getresuid,
    SYS_getpid,        SYS_getppid,      SYS_getrusage,     SYS_gettid,
    SYS_ioctl,         SYS_linkat,       SYS_lseek,         SYS_madvise,
    SYS_mknodat,       SYS_mmap,         SYS_mprotect,      SYS_mremap,
    SYS_munmap,        SYS_nanosleep,    SYS_newfstatat,    SYS_openat,
    SYS_prctl,         SYS_pread64,      SYS_prlimit64,     SYS_process_vm_readv,
    SYS_read,          SYS_readlinkat,   SYS_rt_sigaction,  SYS_rt_sigprocmask,
    SYS_rt_sigpending, SYS_rt_sigreturn, SYS_sigaltstack,   SYS_statfs,
    SYS_timer_create,  SYS_timer_delete, SYS_timer_settime, SYS_uname,
    SYS_unlinkat,
};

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

static bool is_harmless(const struct sock_filter *verdict)
{
    uint32_t action = verdict->k & SECCOMP_RET_ACTION_FULL;

    return BPF_RVAL(verdict->code) == BPF_K && action != SECCOMP_RET_KILL_PROCESS &&
           action != SECCOMP_RET_KILL_THREAD && action != SECCOMP_RET_TRAP;
}

/* With any arguments. A filter jumps only forwards, so one pass follows every path. */
static bool may_be_fatal(const struct sock_fprog *filter, uint32_t call)
{
    struct walk walk = {.call = call, .reached = {ANYTHING}};

    for (uint32_t at = 0; at < filter->len; at++) {
        const struct sock_filter *instruction = &filter->filter[at];

        for (enum holding holding = CALL_NUMBER; holding <= ANYTHING; holding <<= 1) {
            if (!(walk.reached[at / 2] >> (at % 2 * 4) & holding))
                continue;
            if (BPF_CLASS(instruction->code) == BPF_JMP)
                follow_jump(&walk, instruction, at + 1, holding);
            else if (BPF_CLASS(instruction->code) != BPF_RET)
                reach(&walk, at + 1, loaded_by(instruction));
            else if (!is_harmless(instruction))
                return true;
        }
    }
    return false;
}

/* A filter that the kernel will refuse is how programs ask whether it has seccomp at all. */
static bool threatens_agent(const struct sock_fprog *filter)
{
    if (!is_readable(filter) || !filter->len || filter->len > LONGEST_FILTER ||
        !is_readable(filter->filter))
        return false;
    for (size_t i = 0; i < countof(agent_calls); i++) {
        if (may_be_fatal(filter, agent_calls[i]))
            return true;
    }
    return false;
}

void sandbox_is_coming(long mode, const void *filter)
{
    static struct gap sandboxed = {
        .id = "sandboxed",
        .message = "The process put itself under a seccomp filter that forbids the agent's system "
                   "calls: from then on, it and its children were not measured. Turn the "
                   "program's sandbox off for the run.",
    };

    if (!agent_enabled() || attach_is_borrower() ||
        !(mode == SECCOMP_MODE_STRICT || (mode == SECCOMP_MODE_FILTER && threatens_agent(filter))))
        return;
    if (agent_active()) {
        gap_note(&sandboxed);
        image_ends();
        sampling_thread_ends();
        ownership_give_up();
    }
    attach_stand_down();
}

EXPORT int prctl(int option, ...)
{
    unsigned long arguments[4];
    va_list rest;

    va_start(rest, option);
    for (size_t i = 0; i < countof(arguments); i++)
        arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);
    if (option == PR_SET_SECCOMP)
        sandbox_is_coming((int)arguments[0], (const void *)arguments[1]);
    return NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}
