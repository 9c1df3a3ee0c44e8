/* Real walks of this process, held against libgcc's unwinder. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include <cmocka.h>

#include "alone.h"
#include "registers.h"

static struct stack ours, theirs;
static volatile sig_atomic_t walks, mismatches;
static bool walk_from_handler;

/* With no agent, the walker takes this program for it, and leaves its frames out. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *own_origin)
{
    int exact;
    uintptr_t pc = _Unwind_GetIPInfo(context, &exact);
    struct frame frame = unwind_locate(alone_writer(), pc - !exact);

    if (pc && frame.origin != *(rprof_ref *)own_origin && theirs.count < STACK_FRAMES)
        theirs.frames[theirs.count++] = frame;
    return _URC_NO_REASON;
}

/* From the outermost frame in. libgcc starts in a handler, and may have frames of its own. */
static void compare(const struct stack *stack)
{
    rprof_ref own_origin = unwind_locate(alone_writer(), (uintptr_t)add_frame).origin;
    bool same = stack->complete;

    ours = *stack;
    theirs.count = 0;
    _Unwind_Backtrace(add_frame, &own_origin);
    for (unsigned i = 1; same && i <= ours.count; i++) {
        same = i <= theirs.count &&
               ours.frames[ours.count - i].origin == theirs.frames[theirs.count - i].origin &&
               ours.frames[ours.count - i].address == theirs.frames[theirs.count - i].address;
    }
    walks++;
    mismatches += !same || ours.count + 1 < theirs.count;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    compare(walk_from_handler ? unwind_here(alone_writer())
                              : unwind_context(alone_writer(), context));
}

static int start_test(void **state)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    (void)state;
    walk_from_handler = false;
    compare(unwind_here(alone_writer()));
    walks = mismatches = 0;
    return sigaction(SIGUSR1, &action, NULL) || sigaction(SIGTRAP, &action, NULL);
}

static long depth_left;

/* Each level has frames in libc. A sanitizer's qsort compares more than once. */
static int nest(const void *a, const void *b) /* NOLINT(misc-no-recursion) */
{
    char pair[2] = {0};

    (void)a, (void)b;
    if (depth_left-- > 0)
        qsort(pair, 2, 1, nest);
    else if (depth_left == -1)
        compare(unwind_here(alone_writer()));
    return 0;
}

static void *nest_to(void *depth)
{
    depth_left = (intptr_t)depth;
    nest(NULL, NULL);
    return NULL;
}

static void cold_and_warm_walks_on_two_threads(void **state)
{
    pthread_t thread;

    (void)state;
    nest_to((void *)10);
    nest_to((void *)10);
    assert_int_equal(pthread_create(&thread, NULL, nest_to, (void *)10), 0);
    pthread_join(thread, NULL);
    assert_int_equal(walks, 3);
    assert_int_equal(mismatches, 0);
    assert_true(ours.count > 10);
}

static void a_deep_stack_is_marked(void **state)
{
    (void)state;
    nest_to((void *)STACK_FRAMES);
    assert_int_equal(ours.count, STACK_FRAMES + 1);
    assert_false(ours.complete);
    assert_string_equal(alone_origin(ours.frames[STACK_FRAMES]), "[truncated]");
}

static void through_a_signal_frame_and_off_an_alternate_stack(void **state)
{
    static char memory[256 * 1024];
    stack_t alternate = {.ss_sp = memory, .ss_size = sizeof(memory)}, earlier;

    (void)state;
    raise(SIGUSR1);
    walk_from_handler = true;
    raise(SIGUSR1);
    assert_int_equal(sigaltstack(&alternate, &earlier), 0);
    raise(SIGUSR1);
    sigaltstack(&earlier, NULL);
    assert_int_equal(walks, 3);
    assert_int_equal(mismatches, 0);
}

/* Prologues, epilogues, PLT stubs, the loader's lazy binding and the vDSO. */
static void from_every_instruction(void **state)
{
    (void)state;
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
    const uint64_t trap_flag = 0x100;
    struct timespec now;
    char text[64];

    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | trap_flag);
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(text, sizeof(text), "%ld %g", now.tv_nsec, strtod("1.5e10", NULL));
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~trap_flag);
    assert_true(walks > 1000);
    /* While the flags are on the stack, the compiler's own tables may be wrong. */
    assert_in_range(mismatches, 0, 2);
#else
    skip();
#endif
}

static uintptr_t wild_address(unsigned *seed, const char *pages, size_t page_bytes)
{
    uintptr_t places[] = {0, (uintptr_t)pages + page_bytes, (uintptr_t)qsort, (uintptr_t)&seed,
                          (uintptr_t)rand_r(seed) << 32};

    return places[rand_r(seed) % 5] + (rand_r(seed) % 2048 - 1024) * 8L;
}

static void wild_registers_cannot_fault(void **state)
{
    size_t page_bytes = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, 4 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned seed = 1, marked = 0;
    ucontext_t context;

    (void)state;
    for (size_t i = 0; i < page_bytes / 8; i++)
        ((uint64_t *)pages)[i] = wild_address(&seed, pages, page_bytes);
    assert_int_equal(mprotect(pages + page_bytes, 3 * page_bytes, PROT_NONE), 0);
    for (unsigned round = 0; round < 5000; round++) {
        struct saved_registers *saved = (struct saved_registers *)context_registers(&context);

        for (size_t i = 0; i < countof(saved->value); i++)
            saved->value[i] = wild_address(&seed, pages, page_bytes);

        const struct stack *stack = unwind_context(alone_writer(), &context);

        assert_true(stack->complete || alone_origin(stack->frames[stack->count - 1])[0] == '[');
        marked += !stack->complete;
    }
    assert_true(marked > 2500);
    munmap(pages, 4 * page_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(cold_and_warm_walks_on_two_threads, start_test),
        cmocka_unit_test_setup(a_deep_stack_is_marked, start_test),
        cmocka_unit_test_setup(through_a_signal_frame_and_off_an_alternate_stack, start_test),
        cmocka_unit_test_setup(from_every_instruction, start_test),
        cmocka_unit_test_setup(wild_registers_cannot_fault, start_test),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
