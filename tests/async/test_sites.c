/* Redirects system call instructions of this very program, and runs them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include "intercept/functions.h"
#include "intercept/patch.h"

/* long NAME(long number, long first, double kept): the call's result, plus `kept`. */
#define FUNCTION(name, body) \
    ".globl " name "\n.balign 16\n" name ":\n.cfi_startproc\n" body "ret\n.cfi_endproc\n"

#ifdef __x86_64__
#define CALL "syscall\ncvttsd2si %xmm0, %rdx\nadd %rdx, %rax\n"
__asm__(".text\n" FUNCTION("constant", "mov $426, %eax\nmov %rsi, %rdi\n" CALL)
            FUNCTION("hoisted", "mov %edi, %r8d\nmov %rsi, %rdi\njmp 1f\n1: mov %r8d, %eax\n" CALL)
                FUNCTION("cramped", "mov %edi, %eax\njmp 1f\n1: " CALL));
__asm__(".text\n" FUNCTION("looped",
                           "mov $426, %r9d\nmov %rsi, %rdi\njmp 1f\n1: mov %r9d, %eax\n" CALL));
__asm__(".text\n" FUNCTION(
    "either", "mov $426, %r9d\ntest %rdi, %rdi\njz 1f\nmov $39, %r9d\n1: mov %r9d, %eax\n" CALL));
#define CRAMPED_SITES 0
#else
#define CALL "mov x0, x1\nsvc 0\nfcvtzs x2, d0\nadd x0, x0, x2\n"
__asm__(".text\n" FUNCTION("constant", "mov x8, 426\n" CALL)
            FUNCTION("hoisted", "mov x8, x0\n" CALL) FUNCTION("cramped", "mov x8, x0\n" CALL));
#define CRAMPED_SITES 1
#endif

typedef long caller(long number, long first, double kept);
caller constant, hoisted, cramped, looped, either;

static volatile double scratch = 1e9;

static bool dispatch(long words[7], uintptr_t from)
{
    (void)from;
    scratch = scratch * 3 / 2;
    if (words[0] != 426)
        return false;
    words[0] = words[1] * 2;
    return true;
}

static int first_object(struct dl_phdr_info *info, size_t size, void *functions)
{
    (void)size;
    return functions_of(info, functions) ? 1 : -1;
}

/* Returns how many sites were redirected. */
static unsigned redirect(caller *code, bool mentioned, bool certain)
{
    struct site sites[SITES_PER_FUNCTION];
    struct functions functions;
    struct function function;
    struct patch patch = {0};
    unsigned missed = 0;

    assert_int_equal(dl_iterate_phdr(first_object, &functions), 1);
    assert_true(functions_next(&functions, (uint8_t *)code + 4, &function));
    assert_ptr_equal(function.start, code);
    assert_int_equal(sites_next_mention(function.start, function.end) != NULL, mentioned);

    unsigned count = sites_find(function.start, function.end, sites, &missed);

    assert_int_equal(count + missed, 1);
    if (count) {
        assert_int_equal(sites[0].certain, certain);
        patch_site(&patch, &sites[0]);
    }
    patched_call = dispatch;
    patch_finish(&patch);
    assert_int_equal(patch.missed, 0);
    /* A second search, as after dlclose, must neither patch the site again nor call it missed. */
    missed = 0;
    assert_int_equal(sites_find(function.start, function.end, sites, &missed), 0);
    assert_int_equal(missed, 1 - count);
    return count;
}

static void a_constant_call_reaches_the_agent(void **state)
{
    (void)state;
    assert_int_equal(redirect(constant, true, true), 1);
    assert_int_equal(constant(0, 21, 100), 142);
}

static void any_other_call_reaches_the_kernel(void **state)
{
    (void)state;
    assert_int_equal(redirect(hoisted, false, false), 1);
    assert_int_equal(hoisted(426, 4, 1), 9);
    assert_int_equal(hoisted(SYS_getpid, 0, 5), getpid() + 5);
}

#ifdef __x86_64__
static void a_number_loaded_earlier_is_certain_if_it_is_the_only_one(void **state)
{
    (void)state;
    assert_int_equal(redirect(looped, true, true), 1);
    assert_int_equal(looped(0, 21, 100), 142);
    assert_int_equal(redirect(either, true, false), 1);
    assert_int_equal(either(1, 0, 0), getpid());
}
#endif

static void a_branch_target_is_never_overwritten(void **state)
{
    (void)state;
    assert_int_equal(redirect(cramped, false, false), CRAMPED_SITES);
    assert_int_equal(cramped(SYS_getpid, 0, 0), getpid());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_call_reaches_the_agent),
        cmocka_unit_test(any_other_call_reaches_the_kernel),
#ifdef __x86_64__
        cmocka_unit_test(a_number_loaded_earlier_is_certain_if_it_is_the_only_one),
#endif
        cmocka_unit_test(a_branch_target_is_never_overwritten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
