/* libc's syscall(), through which libaio and many users of io_uring reach the kernel. */
#include <stdarg.h>
#include <unistd.h>

#include "async/syscall.h"
#include "calls/call.h"
#include "platform/kernel.h"
#include "platform/next.h"
#include "wrappers/futex.h"
#include "wrappers/raw_io.h"

EXPORT long syscall(long number, ...)
{
    struct system_call call = {
        .number = number, .way = BY_LIBC, .function = NEXT(syscall), .caller = CALLER};
    va_list arguments;

    va_start(arguments, number);
#pragma GCC unroll 6
    for (size_t i = 0; i < countof(call.arguments); i++)
        call.arguments[i] = va_arg(arguments, long);
    va_end(arguments);

    long result;

    if (number == SYS_futex)
        return futex_syscall(&call);
    if (system_call_is_asynchronous(number)) {
        result = system_call_measure(&call);
        /* errno is libc's already. */
        return kernel_failed(result) ? -1 : result;
    }
    if (hooks.process_syscall(number, call.arguments, &result))
        return result;
    return io_syscall(call.function, number, call.arguments, call.caller);
}
