#include "async/syscall.h"

#include "async/libaio.h"
#include "async/uring.h"

static bool is_uring(long number)
{
    return number >= SYSCALL_URING_SETUP && number <= SYSCALL_URING_REGISTER;
}

bool system_call_is_asynchronous(long number)
{
    return is_uring(number) || number == SYS_io_setup || number == SYS_io_destroy ||
           number == SYS_io_submit || number == SYS_io_getevents || number == SYS_io_pgetevents;
}

long system_call_measure(const struct system_call *call)
{
    return is_uring(call->number) ? uring_syscall(call) : libaio_syscall(call);
}
