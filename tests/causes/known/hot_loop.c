/* Computes, after a short sleep and beside a lesser computation. */
#include "company.h"

STEP void parse(void)
{
    COMPUTE(60);
}

STEP void solve(void)
{
    COMPUTE(450); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    usleep(60000);
    parse();
    solve();
}
