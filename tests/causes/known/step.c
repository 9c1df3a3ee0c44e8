/* A command for scripts and makefiles: step compile|link|fetch MILLISECONDS. */
#include <string.h>

#include "company.h"

STEP void compile(long ms)
{
    COMPUTE(ms); /* CAUSE */
}

STEP void link_all(long ms)
{
    COMPUTE(ms); /* CAUSE */
}

STEP void fetch(long ms)
{
    usleep(ms * 1000); /* CAUSE */
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage");

    long ms = atol(argv[2]);

    if (strcmp(argv[1], "compile") == 0)
        compile(ms);
    else if (strcmp(argv[1], "link") == 0)
        link_all(ms);
    else
        fetch(ms);
}
