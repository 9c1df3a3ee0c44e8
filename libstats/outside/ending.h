/* A process that is ending belongs to root, and refuses its own user what it allowed before. */
#pragma once

#include "target/proc.h"

/* Its memory goes first. */
static inline bool is_ending(int pid)
{
    char pages[4];

    return proc_read(pid, "statm", pages, sizeof(pages)) <= 0 || pages[0] == '0';
}
