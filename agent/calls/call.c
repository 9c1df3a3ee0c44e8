#include "calls/call.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "calls/claim.h"
#include "calls/paths.h"
#include "calls/timing.h"
#include "platform/kernel.h"
#include "thread/descriptor_loan.h"

__thread struct io_thread this_io;

void io_process_forked(void)
{
    descriptor_generation++;
    this_io = (struct io_thread){0};
}

void io_thread_ends(void)
{
    this_io.lanes = NULL;
}

void io_calls_abandoned(void)
{
    if (!this_io.call || !agent_active())
        return;
    waits_wait_abandoned();
    if (this_thread.writer)
        rprof_store(&this_thread.writer->slot->call_start_ns, 0);
    this_io.claim = NULL;
    this_io.call = 0;
}

static bool on_signal_stack(void)
{
    stack_t stack = {0};

    return kernel(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK;
}

bool timing_is_nested(const struct io_call *call)
{
    /* A call that is no deeper than the last one means that an exception has left that one. */
    if ((uintptr_t)call < this_io.call || on_signal_stack())
        return true;
    io_calls_abandoned();
    return false;
}

void timing_save_outer(struct io_call *call, struct rprof_writer *slot)
{
    if (!timing_is_nested(call)) {
        call->outer.call = 0;
        return;
    }
    call->outer.start_ns = slot->call_start_ns;
    call->outer.pc = slot->call_pc;
    call->outer.file = slot->call_file;
    call->outer.stack = slot->call_stack;
    call->outer.op = slot->call_op;
    call->outer.interface = slot->call_interface;
    rprof_store(&slot->call_start_ns, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

void timing_restore_outer(const struct io_call *call, struct rprof_writer *slot)
{
    /* A wait leaves out the calls inside it, which count for themselves. */
    uint64_t skipped_ns = call->outer.start_ns && !call->outer.op ? call->time_ns : 0;

    rprof_store(&slot->call_pc, call->outer.pc);
    rprof_store(&slot->call_file, call->outer.file);
    rprof_store(&slot->call_stack, call->outer.stack);
    rprof_store(&slot->call_op, call->outer.op);
    rprof_store(&slot->call_interface, call->outer.interface);
    rprof_release(&slot->call_start_ns, call->outer.start_ns + skipped_ns);
}

void io_call_begin(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                   rprof_ref file, uintptr_t caller)
{
    call->generation = 0;
    call->descriptor = NULL;
    call->file = file;
    call->kind = RPROF_KIND_UNKNOWN;
    if (agent_active())
        timing_start(call, op, interface, caller, clock_now());
    if (op == RPROF_OP_OPEN)
        descriptors_will_change();
}

void io_call_begin_on(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                      int fd, uintptr_t caller)
{
    call->generation = 0;
    call->descriptor = NULL;
    call->file = 0;
    call->fd = fd;
    if (likely(agent_active()))
        timing_start_with(call, op, interface, descriptor_find(fd), caller);
}

void io_call_begin_at(struct io_call *call, enum rprof_op op, enum rprof_interface interface,
                      int directory_fd, const char *path, uintptr_t caller)
{
    io_call_begin(call, op, interface, agent_active() ? path_file(directory_fd, path) : 0, caller);
}

bool io_call_end(struct io_call *call)
{
    if (!timing_stop(call))
        return false;
    timing_report_wait(call);
    return true;
}

void io_count(struct outcome outcome)
{
    struct writer *writer = agent_writer();

    cells_count(writer, outcome);
    io_leave(writer);
}

void io_count_call(const struct io_call *call, int error)
{
    struct writer *writer = agent_writer();

    cells_count_slowly(writer, &(struct outcome){
                                   .file = call->file,
                                   .op = call->op,
                                   .interface = call->interface,
                                   .error = (uint16_t)error,
                                   .kind = call->kind,
                                   .time_ns = call->time_ns,
                               });
    io_leave(writer);
}

long io_call_finish(struct io_call *call, long result)
{
    if (timing_stop(call) && !(call->op == RPROF_OP_SYNC && claim_covers(call))) {
        if (call->op == RPROF_OP_RENAME)
            paths_note_move();
        io_count_call(call, result < 0 ? errno : 0);
        timing_report_wait(call);
    }
    return result;
}
