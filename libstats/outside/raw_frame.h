/* A frame as it is read from another process, before it has a name. */
#pragma once

#include <stdint.h>

struct raw_frame {
    uint64_t address; /* within the instruction; or a script's line */
    uint64_t cfa;     /* the caller's stack pointer; 0 if it is not known */
    uint32_t script;  /* 0 for native code */
};
