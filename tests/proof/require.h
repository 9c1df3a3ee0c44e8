#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline void require(int condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "ERROR: %s\n", fault);
        abort();
    }
}
