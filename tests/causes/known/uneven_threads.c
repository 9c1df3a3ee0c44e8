/* The third of four threads has the one large piece of work. */
#include "company.h"

STEP void small_piece(void)
{
    COMPUTE(40);
}

STEP void large_piece(void)
{
    COMPUTE(500); /* CAUSE */
}

static void *work(void *number)
{
    if ((long)number == 2)
        large_piece();
    else
        small_piece();
    return NULL;
}

int main(void)
{
    start_idle_threads();
    run_threads(work, 4);
}
