#include "lifecycle/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "lifecycle/attach.h"
#include "lifecycle/exit.h"
#include "lifecycle/handoff.h"
#include "lifecycle/ownership.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "platform/record_locks.h"
#include "platform/text.h"
#include "publish/gaps.h"
#include "sampling/events.h"
#include "sampling/sampler.h"
#include "signals/actions.h"

/* The oldest headers lack these. */
enum {
    SET_SYSCALL_DISPATCH = 59,
    SET_CPUID = 0x1012,
    SYSCALL_LANDLOCK_RESTRICT = 446,
};

enum stage {
    MEASURING,
    STANDING_DOWN,
    STOOD_DOWN,
};

enum {
    MOST_WAITS = 2000,
    WAIT_NS = 1000 * 1000,
};

static struct gap sandboxed = {
    .id = "sandboxed",
    .message = "The process forbade itself system calls or instructions that the agent needs, by "
               "seccomp or prctl: from then on, it and its children were not measured, nor were "
               "the calls then under way. Turn the program's sandbox off for the run.",
};

static enum stage stage;
static bool landlocked;

void sandbox_image_starts(void)
{
    const char *from_launcher = agent_setting(RPROF_FORBIDDEN_VARIABLE);

    kernel_forbidden_calls = received.forbidden_calls;
    if (from_launcher)
        kernel_forbidden_calls |= text_parse_number(&from_launcher, 10);
}

/* Nothing will record their end, so a reader would take them to go on for good. */
static void withdraw_calls(void)
{
    for (struct writer *writer = writer_first(); writer; writer = writer->next)
        rprof_store(&writer->slot->call_start_ns, 0);
}

/* Afterwards no thread makes a call for the agent, not even the return from its signal handler. */
static void leave_process(void)
{
    gap_note(&sandboxed);
    image_ends();
    sampling_thread_ends();
    ownership_give_up();
    attach_stand_down();
    actions_give_back(SIGNALS_UNHANDLED);
    bystanders_wait();
    withdraw_calls();
    sampler_stop_all();
    /* The last ticks must not reach a handler of the program's. */
    if (actions_program_handles(SIGURG) || actions_program_handles(SIGWINCH))
        bystanders_wait();
    actions_give_back(SIGNALS_ALL);
}

/* A vfork child has only its parent's state to stand down in, so the parent goes with it. */
static void leave_borrowed_process(void)
{
    if (segment.limit_bytes) {
        gap_note(&sandboxed);
        ownership_give_up();
        withdraw_calls();
    }
    attach_stand_down();
}

static void stand_down(void)
{
    enum stage expected = MEASURING;

    if (!__atomic_compare_exchange_n(&stage, &expected, STANDING_DOWN, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    if (attach_is_borrower()) {
        leave_borrowed_process();
    } else if (agent_active()) {
        leave_process();
    } else {
        attach_stand_down();
        actions_give_back(SIGNALS_ALL);
    }
    rprof_release(&stage, STOOD_DOWN);
}

static bool filter_admits_agent(const struct sock_fprog *filter)
{
    uint32_t forbidden = 0;

    if (filter_is_well_formed(filter) &&
        !rprof_filter_admits_agent(filter_fate, filter, &forbidden))
        return false;
    if (forbidden & ~__atomic_fetch_or(&kernel_forbidden_calls, forbidden, __ATOMIC_SEQ_CST))
        bystanders_wait();
    return true;
}

/* With `filter`, a struct sock_fprog, or else with something that always shuts the agent out. */
static void restriction_is_coming(bool by_filter, unsigned long filter)
{
    int error = errno;

    if (agent_enabled() && !(by_filter && filter_admits_agent((const void *)filter)))
        stand_down();
    /* Threads may each restrict themselves at once. */
    for (int i = 0; i < MOST_WAITS && rprof_acquire(&stage) == STANDING_DOWN; i++)
        kernel_sleep(WAIT_NS);
    errno = error;
}

static void before_prctl(int option, unsigned long value, unsigned long filter)
{
    if (option == PR_SET_SECCOMP && (value == SECCOMP_MODE_STRICT || value == SECCOMP_MODE_FILTER))
        restriction_is_coming(value == SECCOMP_MODE_FILTER, filter);
    else if ((option == PR_SET_TSC && (unsigned)value == PR_TSC_SIGSEGV) ||
             (option == SET_SYSCALL_DISPATCH && value))
        restriction_is_coming(false, 0);
    else if (option == PR_TASK_PERF_EVENTS_DISABLE && agent_active())
        sampler_drop_perf(); /* or it would fall silent with the program's own */
}

static bool turns_cpuid_off(long number, const long arguments[])
{
#ifdef SYS_arch_prctl
    return number == SYS_arch_prctl && (int)arguments[0] == SET_CPUID && !arguments[1];
#else
    (void)number, (void)arguments;
    return false;
#endif
}

void sandbox_before_syscall(long number, const long arguments[])
{
    int operation = (int)arguments[0];

    if (number == SYS_prctl)
        before_prctl(operation, arguments[1], arguments[2]);
    else if (number == SYS_seccomp && operation == SECCOMP_SET_MODE_FILTER)
        restriction_is_coming(true, arguments[2]);
    else if ((number == SYS_seccomp && operation == SECCOMP_SET_MODE_STRICT &&
              !(int)arguments[1]) ||
             turns_cpuid_off(number, arguments))
        restriction_is_coming(false, 0);
    else if (number == SYSCALL_LANDLOCK_RESTRICT)
        rprof_store(&landlocked, true);
}

bool sandbox_can_read(const char *path)
{
    if (kernel(SYS_faccessat, AT_FDCWD, path, R_OK) < 0)
        return false;
    if (!rprof_load(&landlocked))
        return true;

    /* Landlock lets access() through, and refuses the open. */
    long fd = record_locks_open(AT_FDCWD, path);

    record_locks_close(fd);
    return fd != -EACCES;
}

EXPORT int prctl(int option, ...)
{
    unsigned long arguments[4];
    va_list rest;

    va_start(rest, option);
    for (size_t i = 0; i < countof(arguments); i++)
        arguments[i] = va_arg(rest, unsigned long);
    va_end(rest);
    before_prctl(option, arguments[0], arguments[1]);
    return NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
}

#ifdef SYS_arch_prctl
int arch_prctl(int option, unsigned long value);

EXPORT int arch_prctl(int option, unsigned long value)
{
    sandbox_before_syscall(SYS_arch_prctl, (const long[]){option, (long)value, 0});
    return NEXT(arch_prctl)(option, value);
}
#endif
