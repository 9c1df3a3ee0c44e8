/* Reading DWARF's encodings from a copy of some bytes. Past the end all reads as 0, and fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bytes {
    const uint8_t *at;
    size_t left;
    uint64_t address; /* where the byte at `at` was copied from */
    bool failed;
};

/* How a pointer is stored, and what it is relative to. */
enum pointer_encoding {
    POINTER_ABSOLUTE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_TABLE = 0x30,
};

/* Splits off the next `count` bytes. */
struct bytes bytes_take(struct bytes *bytes, uint64_t count);

/* Little-endian, of 1 to 8 bytes. */
uint64_t bytes_unsigned(struct bytes *bytes, unsigned count);
uint64_t bytes_signed(struct bytes *bytes, unsigned count);

uint64_t bytes_uleb(struct bytes *bytes);
uint64_t bytes_sleb(struct bytes *bytes);
uint64_t bytes_pointer(struct bytes *bytes, unsigned encoding);

/* Both from the start of .eh_frame_hdr. */
struct eh_frame_row {
    int32_t function;
    int32_t entry;
};

enum {
    EH_FRAME_HEADER_BYTES = 20, /* at most, before the rows */
};

/* Reads the start of an .eh_frame_hdr of `bytes`, up to its rows. Their count; 0 if it is unusable.
 */
uint32_t eh_frame_header(struct bytes *fields, size_t bytes);
