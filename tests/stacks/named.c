/* Spins in a function whose name the build may choose, says so, and waits for stdin to end. */
#include <stdio.h>

#include "spin.h"

#ifndef HOT
#define HOT alpha_spin
#endif

static KEPT void HOT(void)
{
    spin(150);
}

int main(void)
{
    HOT();
    puts("spun");
    fflush(stdout);
    return getchar() != EOF;
}
