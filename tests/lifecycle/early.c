/* A library whose constructor, which runs before the agent's, writes a file and may exit. */
#include "workload.h"

__attribute__((constructor)) static void write_early(void)
{
    append("early", 300);
    if (getenv("EXIT_EARLY"))
        exit(9);
}

__attribute__((destructor)) static void write_late(void)
{
    append("late", 30);
}
