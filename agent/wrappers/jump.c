/* A signal handler that jumps out of a call must not leave it published as still in flight. */
#include <setjmp.h>

#include "calls/call.h"
#include "platform/next.h"

__attribute__((noreturn)) void __longjmp_chk(struct __jmp_buf_tag place[1], int value);

EXPORT void longjmp(struct __jmp_buf_tag place[1], int value)
{
    io_calls_abandoned();
    NEXT(longjmp)(place, value);
    __builtin_unreachable();
}

EXPORT void _longjmp(struct __jmp_buf_tag place[1], int value)
{
    io_calls_abandoned();
    NEXT(_longjmp)(place, value);
    __builtin_unreachable();
}

EXPORT void siglongjmp(struct __jmp_buf_tag place[1], int value)
{
    io_calls_abandoned();
    NEXT(siglongjmp)(place, value);
    __builtin_unreachable();
}

EXPORT void __longjmp_chk(struct __jmp_buf_tag place[1], int value)
{
    io_calls_abandoned();
    NEXT(__longjmp_chk)(place, value);
    __builtin_unreachable();
}
