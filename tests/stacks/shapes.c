/* shapes NAME: spends its time at the end of one unusual kind of stack. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

enum {
    SPIN_MS = 200,
    STACK_BYTES = 64 * 1024,
};

/* One calls its argument with a frame pointer, the other with a wild one; neither has a table. */
extern const char framed_code[], framed_code_end[];
void without_tables(void (*function)(void));

__asm__(".pushsection .text\n"
#if defined(__x86_64__)
        "framed_code: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
        "framed_code_end:\n"
        "without_tables: push %rbp; mov $8, %ebp; call *%rdi; pop %rbp; ret\n"
#else
        "framed_code: stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; "
        "ret\n"
        "framed_code_end:\n"
        "without_tables: stp x29, x30, [sp, #-16]!; mov x29, #8; blr x0; ldp x29, x30, [sp], #16\n"
        "ret\n"
#endif
        ".size without_tables, . - without_tables\n"
        ".popsection");

/* Counts its argument down in a leaf, called with the frame's address in a scratch register. */
void scratch_frame(uint64_t count);

__asm__(".pushsection .text\n"
        "scratch_frame: .cfi_startproc\n"
#if defined(__x86_64__)
        "mov %rsp, %rax; .cfi_def_cfa_register %rax; sub $72, %rsp; call 1f\n"
        "mov %rax, %rsp; ret; .cfi_endproc\n"
        "1: .cfi_startproc; 2: dec %rdi; jnz 2b; ret; .cfi_endproc\n"
#else
        "mov x9, sp; .cfi_def_cfa_register x9; str x30, [sp, #-16]!; .cfi_offset x30, -16; bl 1f\n"
        "ldr x30, [sp], #16; ret; .cfi_endproc\n"
        "1: .cfi_startproc; 2: subs x0, x0, #1; b.ne 2b; ret; .cfi_endproc\n"
#endif
        ".size scratch_frame, . - scratch_frame\n"
        ".popsection");

static KEPT void leaf(void)
{
    spin(SPIN_MS);
}

static KEPT void recurse(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
    keep_frame();
}

static void deep(void)
{
    recurse(100);
}

static void too_deep(void)
{
    recurse(1000);
}

static KEPT void handler(int number)
{
    (void)number;
    leaf();
    keep_frame();
}

/* With a guard page at each end. */
static stack_t map_stack(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *all = mmap(NULL, STACK_BYTES + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(all + page, STACK_BYTES, PROT_READ | PROT_WRITE);
    return (stack_t){.ss_sp = all + page, .ss_size = STACK_BYTES};
}

static void in_handler(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    keep_frame();
}

static KEPT void coroutine(void)
{
    spin(2);
}

/* Each stack is unmapped while the agent has seen it. */
static void coroutines(void)
{
    static ucontext_t outer, inner;

    for (int i = 0; i < SPIN_MS / 2; i++) {
        getcontext(&inner);
        inner.uc_stack = map_stack();
        inner.uc_link = &outer;
        makecontext(&inner, coroutine, 0);
        swapcontext(&outer, &inner);
        munmap(inner.uc_stack.ss_sp, STACK_BYTES);
    }
}

static void *in_thread(void *unused)
{
    leaf();
    return unused;
}

/* The first thread ends too, after which the process's id no longer leads to its memory. */
static void tiny_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_create(&thread, &attributes, in_thread, NULL);
    pthread_exit(NULL);
}

static void in_vdso(void)
{
    struct timespec now;

    for (struct stretch stretch = stretch_of(SPIN_MS * MS); stretch_lasts(&stretch);) {
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

static void no_tables(void)
{
    without_tables(leaf);
}

static void in_assembly(void)
{
    for (struct stretch stretch = stretch_of(SPIN_MS * MS); stretch_lasts(&stretch);)
        scratch_frame(1000000);
}

static void compiled(void)
{
    size_t bytes = framed_code_end - framed_code;
    char *code = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, framed_code, bytes);
    mprotect(code, bytes, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + bytes);
    ((void (*)(void (*)(void)))code)(leaf);
    keep_frame();
}

static void forked(void)
{
    spin(SPIN_MS / 4);
    if (fork() == 0)
        leaf();
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {
        {"deep", deep},
        {"too_deep", too_deep},
        {"in_handler", in_handler},
        {"coroutines", coroutines},
        {"tiny_thread", tiny_thread},
        {"in_vdso", in_vdso},
        {"no_tables", no_tables},
        {"in_assembly", in_assembly},
        {"compiled", compiled},
        {"forked", forked},
    };

    for (size_t i = 0; argc == 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            shapes[i].run();
            return 0;
        }
    }
    return 2;
}
