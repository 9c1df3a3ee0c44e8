#include "sampling/budget.h"

#include <sys/resource.h>

#include "platform/kernel.h"

enum {
    SHARES = 8,
};

/* Asks each time, since the program may change its limits. */
bool budget_take(struct budget *budget, uint64_t amount)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    uint64_t taken = __atomic_add_fetch(&budget->taken, amount, __ATOMIC_RELAXED);

    kernel(SYS_prlimit64, 0, budget->resource, NULL, &limit);
    return budget->reserve + taken * SHARES <= limit.rlim_cur;
}

void budget_return(struct budget *budget, uint64_t amount)
{
    __atomic_sub_fetch(&budget->taken, amount, __ATOMIC_RELAXED);
}
