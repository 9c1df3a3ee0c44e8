#include "signals/altstack.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>

#include "interrupted.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "signals/tick_signal.h"
#include "thread/thread.h"
#include "unwind/stack_memory.h"

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    /* The program's SA_ONSTACK handlers run here too. Pages that are not touched cost nothing. */
    STACK_BYTES = 256 * 1024,
    USUAL_SIGNAL_FRAME_BYTES = 4096,
    HANDLER_BYTES = 2048,
};

static struct gap too_small = {
    "small-signal-stack",
    "some threads have a signal stack too small for a sample, and were not sampled; give "
    "sigaltstack at least 8 KiB",
};

static BULK char first_stack[STACK_BYTES] __attribute__((aligned(16)));
static bool first_stack_taken;

static __thread struct {
    char *own;
    bool for_ticks; /* and so it is the thread's signal stack */
    bool cramped;
} this_stack;

/* In arch/. `top` is aligned to 16 bytes. */
void call_on_stack(void (*function)(void *), void *argument, void *top);

static bool too_small_for_a_tick(const stack_t *stack)
{
    int error = errno;
    size_t frame_bytes = NEXT(getauxval)(AT_MINSIGSTKSZ);

    errno = error;
    if (frame_bytes > CPU_OPTIONAL_SIGNAL_BYTES)
        frame_bytes -= CPU_OPTIONAL_SIGNAL_BYTES;
    if (stack->ss_size >= (frame_bytes ? frame_bytes : USUAL_SIGNAL_FRAME_BYTES) + HANDLER_BYTES)
        return false;
    gap_note(&too_small);
    return true;
}

static void install(stack_t *previous)
{
    stack_t own = {.ss_sp = this_stack.own, .ss_size = STACK_BYTES};

    if (own.ss_sp && this_stack.for_ticks)
        kernel(SYS_sigaltstack, &own, previous);
}

void altstack_thread_starts(bool for_ticks)
{
    this_stack.for_ticks = for_ticks;
    /* A forked child has inherited all of this. */
    if (this_stack.own)
        return;

    char **spare = this_thread.writer->parts[PART_SIGNALS];
    stack_t previous = {.ss_flags = SS_DISABLE};

    if (spare && *spare)
        this_stack.own = __atomic_exchange_n(spare, NULL, __ATOMIC_RELAXED);
    else if (!__atomic_exchange_n(&first_stack_taken, true, __ATOMIC_RELAXED))
        this_stack.own = first_stack;
    else
        this_stack.own = kernel_map(STACK_BYTES);
    stack_memory_exclude(this_stack.own, this_stack.own ? STACK_BYTES : 0);
    install(&previous);
    if (!(previous.ss_flags & SS_DISABLE)) {
        kernel(SYS_sigaltstack, &previous, NULL);
        this_stack.cramped = too_small_for_a_tick(&previous);
    }
}

/* The stack passes to the next thread with the writer. */
void altstack_thread_ends(void)
{
    char **spare = writer_part(this_thread.writer, PART_SIGNALS, sizeof(*spare));
    stack_t none = {.ss_flags = SS_DISABLE}, previous = none;

    if (!this_stack.own || !spare || kernel(SYS_sigaltstack, &none, &previous) != 0)
        return;
    if (previous.ss_sp != this_stack.own && !(previous.ss_flags & SS_DISABLE))
        kernel(SYS_sigaltstack, &previous, NULL);
    *spare = this_stack.own;
    this_stack.own = NULL;
}

bool altstack_has_room(void)
{
    return !this_stack.cramped;
}

void altstack_run(void (*function)(void *), void *argument)
{
    uintptr_t depth = (uintptr_t)__builtin_dwarf_cfa() - (uintptr_t)this_stack.own;

    if (!this_stack.own || depth < STACK_BYTES)
        function(argument);
    else
        call_on_stack(function, argument, this_stack.own + STACK_BYTES);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    bool active = agent_active() && this_stack.own && this_stack.for_ticks;
    stack_t present = {.ss_flags = SS_DISABLE};
    /* No tick may land on the new stack before it has been measured. */
    uint64_t mask = active ? signals_block_all() : 0;
    int result = NEXT(sigaltstack)(stack, previous);

    if (result == 0 && previous && previous->ss_sp == this_stack.own)
        *previous = present;
    if (!active)
        return result;
    if (result == 0 && stack && kernel(SYS_sigaltstack, NULL, &present) == 0) {
        bool disabled = present.ss_flags & SS_DISABLE;

        if (disabled)
            install(NULL);
        this_stack.cramped = !disabled && too_small_for_a_tick(&present);
        tick_signal_update(&mask);
    }
    signals_set_mask(mask);
    return result;
}
