/* liburing's bare system calls, which return a negative errno and leave errno alone. */
#include "async/liburing_binding.h"
#include "async/uring.h"
#include "calls/call.h"

ALWAYS_INLINE int pass(const char *name, struct system_call call)
{
    call.way = BY_LIBURING;
    call.function = binding_target(name, __builtin_return_address(0));
    call.caller = CALLER;
    return (int)uring_syscall(&call);
}

WRAPPER int wrap_io_uring_setup(unsigned entries, long params)
{
    return pass("io_uring_setup",
                (struct system_call){.number = SYSCALL_URING_SETUP, {entries, params}});
}
EXPORT_EARLY(io_uring_setup, "2.3");

WRAPPER int wrap_io_uring_enter(unsigned fd, unsigned submit, unsigned wait, unsigned flags,
                                long mask)
{
    return pass("io_uring_enter", (struct system_call){.number = SYSCALL_URING_ENTER,
                                                       {fd, submit, wait, flags, mask}});
}
EXPORT_EARLY(io_uring_enter, "2.3");

WRAPPER int wrap_io_uring_enter2(unsigned fd, unsigned submit, unsigned wait, unsigned flags,
                                 long argument, long bytes)
{
    return pass("io_uring_enter2",
                (struct system_call){.number = SYSCALL_URING_ENTER,
                                     {fd, submit, wait, flags, argument, bytes}});
}
EXPORT_EARLY(io_uring_enter2, "2.3");

WRAPPER int wrap_io_uring_register(unsigned fd, unsigned opcode, long argument, unsigned count)
{
    return pass("io_uring_register", (struct system_call){.number = SYSCALL_URING_REGISTER,
                                                          {fd, opcode, argument, count}});
}
EXPORT_EARLY(io_uring_register, "2.3");
