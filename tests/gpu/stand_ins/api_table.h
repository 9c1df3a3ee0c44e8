/* The runtime's table of functions, as tools see it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct api_table {
    uint32_t major, bytes, step, reserved;
    void *slots[128];
};

enum {
    CORE_TABLE,
    AMD_TABLE,
};

bool OnLoad(struct api_table *root, uint64_t major, uint64_t failures, const char *const *failed);
void OnUnload(void);
