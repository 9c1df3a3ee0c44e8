/* 64-bit FNV-1a. */
#pragma once

#include <stdint.h>

#define RPROF_FNV_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t rprof_fnv(uint64_t hash, const void *bytes, uint64_t length)
{
    for (uint64_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}
