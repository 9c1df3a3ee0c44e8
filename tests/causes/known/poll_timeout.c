/* Polls two descriptors that never become ready, until each poll times out. */
#include <sys/eventfd.h>

#include "company.h"

STEP void discover(void)
{
    struct pollfd sources[] = {{eventfd(0, 0), POLLIN}, {eventfd(0, 0), POLLIN}};

    for (int i = 0; i < 3; i++)
        poll(sources, 2, 200); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    discover();
    COMPUTE(50);
}
