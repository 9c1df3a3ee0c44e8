#include "thread/descriptor_loan.h"

#include <limits.h>
#include <linux/futex.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "rprof/io.h"
#include "thread/thread.h"

enum {
    /* An open that has lasted so long is blocked in the kernel, and has reserved its number. */
    BLOCKED_NS = 100 * 1000 * 1000,
    PAUSE_NS = 100 * 1000,
    MOST_PAUSES = 5000,
};

uint32_t descriptor_loans;

static bool is_changing(const struct writer *writer)
{
    return __atomic_load_n(&writer->changing_descriptors, __ATOMIC_SEQ_CST);
}

static bool is_opening_or_closing(const struct writer *writer)
{
    uint64_t start_ns = rprof_acquire(&writer->slot->call_start_ns);
    unsigned op = rprof_load(&writer->slot->call_op);

    return start_ns && (op == RPROF_OP_OPEN || op == RPROF_OP_CLOSE) &&
           clock_now() < start_ns + BLOCKED_NS;
}

static unsigned count_others(bool (*is_busy)(const struct writer *))
{
    unsigned count = 0;

    for (const struct writer *writer = writer_first(); writer; writer = writer->next)
        count += writer != this_thread.writer && is_busy(writer);
    return count;
}

/* Threads that open and close files at the same time cannot count on their numbers anyway. */
bool descriptor_loan_begin(void)
{
    __atomic_add_fetch(&descriptor_loans, 1, __ATOMIC_SEQ_CST);
    return count_others(is_changing) == 0 && count_others(is_opening_or_closing) != 1;
}

bool descriptor_loan_insist(void)
{
    for (int pauses = 0; count_others(is_changing) > 0; pauses++) {
        if (pauses == MOST_PAUSES)
            return false;
        kernel_sleep(PAUSE_NS);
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

static void mark_changing(bool changing)
{
    if (agent_attached() && this_thread.writer)
        __atomic_store_n(&this_thread.writer->changing_descriptors, changing, __ATOMIC_SEQ_CST);
}

/* Each side announces itself and then looks, so at least one of them sees the other. */
void descriptors_change_begin(void)
{
    mark_changing(true);
    while (__atomic_load_n(&descriptor_loans, __ATOMIC_SEQ_CST) && agent_active()) {
        mark_changing(false);
        descriptor_loan_wait();
        mark_changing(true);
    }
}

void descriptors_change_end(void)
{
    mark_changing(false);
}
