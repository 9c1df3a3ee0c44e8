/* The sampler's share of a resource limit that is the program's. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The share is an eighth of what the soft limit allows beyond `reserve`. */
struct budget {
    int resource;
    uint64_t reserve;
    uint64_t taken;
};

/* False if that has overdrawn the share. The amount must be returned either way. */
bool budget_take(struct budget *budget, uint64_t amount);
void budget_return(struct budget *budget, uint64_t amount);
