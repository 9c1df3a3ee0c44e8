#include "thread/descriptor_loan.h"

#include <limits.h>
#include <linux/futex.h>

#include "platform/kernel.h"
#include "rprof/io.h"
#include "thread/thread.h"

uint32_t descriptor_loans;

static bool is_opening_or_closing(const struct rprof_writer *slot)
{
    return rprof_acquire(&slot->call_start_ns) && (rprof_load(&slot->call_op) == RPROF_OP_OPEN ||
                                                   rprof_load(&slot->call_op) == RPROF_OP_CLOSE);
}

bool descriptor_loan_begin(void)
{
    __atomic_add_fetch(&descriptor_loans, 1, __ATOMIC_SEQ_CST);
    for (const struct writer *writer = writer_first(); writer; writer = writer->next) {
        if (writer != this_thread.writer && is_opening_or_closing(writer->slot))
            return false;
    }
    return true;
}

void descriptor_loan_end(void)
{
    if (__atomic_sub_fetch(&descriptor_loans, 1, __ATOMIC_RELEASE) == 0)
        kernel(SYS_futex, &descriptor_loans, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void descriptor_loan_wait(void)
{
    uint32_t loans;

    while (agent_active() && (loans = rprof_acquire(&descriptor_loans)))
        kernel(SYS_futex, &descriptor_loans, FUTEX_WAIT_PRIVATE, loans, NULL);
}
