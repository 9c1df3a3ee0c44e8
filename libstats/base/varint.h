/* Seven bits a byte, the lowest first, as saved profiles and protocol buffers have them. */
#pragma once

#include "base/output.h"

enum {
    VARINT_BYTES = 10 /* at most */
};

static inline size_t varint_encode(unsigned char *bytes, uint64_t value)
{
    size_t length = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[length++] = value | 0x80;
    bytes[length++] = value;
    return length;
}

static inline void output_varint(struct output *output, uint64_t value)
{
    unsigned char bytes[VARINT_BYTES];

    if (value < 0x80)
        output_char(output, (char)value);
    else
        output_bytes(output, bytes, varint_encode(bytes, value));
}
