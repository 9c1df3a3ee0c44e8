#include "calls/claim.h"

#include "calls/state.h"

static struct {
    uintptr_t start;
    uintptr_t end;
} claimed_code[2];

bool code_is_claimed;

/* Another descriptor of a file is known by its inode. */
static const struct descriptor *identified(const struct io_call *call)
{
    struct descriptor *entry = call->descriptor;

    return entry && !entry->inode ? descriptor_verify(entry, call->start_ns) : entry;
}

bool claim_covers(const struct io_call *call)
{
    const struct descriptor *claim = this_io.claim;
    const struct descriptor *entry = claim && call->outer.call ? identified(call) : NULL;

    return entry && entry->inode == claim->inode && entry->device == claim->device;
}

bool claim_covers_code(uintptr_t caller)
{
    for (size_t i = 0; i < countof(claimed_code); i++) {
        if (caller < rprof_acquire(&claimed_code[i].end) && caller >= claimed_code[i].start)
            return true;
    }
    return false;
}

void io_claim_code(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; i < countof(claimed_code); i++) {
        uintptr_t present = 0;

        if (__atomic_compare_exchange_n(&claimed_code[i].start, &present, start, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            present == start) {
            rprof_release(&claimed_code[i].end, end);
            rprof_store(&code_is_claimed, true);
            this_io.lanes = NULL;
            return;
        }
    }
}

void io_claim_begin(struct io_call *call)
{
    if (!call->generation)
        return;
    call->outer_claim = this_io.claim;
    call->outer_claimed = this_io.claimed;
    this_io.claimed = (struct io_claimed){0};
    this_io.claim = identified(call);
}

struct io_claimed io_claim_end(const struct io_call *call)
{
    struct io_claimed claimed = {0};

    if (call->generation == descriptor_generation) {
        claimed = this_io.claimed;
        this_io.claim = call->outer_claim;
        this_io.claimed = call->outer_claimed;
    }
    return claimed;
}
