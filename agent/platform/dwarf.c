#include "platform/dwarf.h"

struct bytes bytes_take(struct bytes *bytes, uint64_t count)
{
    struct bytes taken = *bytes;

    if (count > bytes->left) {
        bytes->failed = true;
        bytes->left = 0;
        return *bytes;
    }
    taken.left = count;
    bytes->at += count;
    bytes->address += count;
    bytes->left -= count;
    return taken;
}

uint64_t bytes_unsigned(struct bytes *bytes, unsigned count)
{
    struct bytes field = bytes_take(bytes, count);
    uint64_t value = 0;

    for (size_t i = 0; i < field.left; i++)
        value |= (uint64_t)field.at[i] << 8 * i;
    return value;
}

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
    return bits < 64 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

uint64_t bytes_signed(struct bytes *bytes, unsigned count)
{
    return sign_extended(bytes_unsigned(bytes, count), 8 * count);
}

static uint64_t leb(struct bytes *bytes, bool is_signed)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = bytes_unsigned(bytes, 1);

        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed ? sign_extended(value, shift + 7) : value;
    }
    bytes->failed = true;
    return 0;
}

uint64_t bytes_uleb(struct bytes *bytes)
{
    return leb(bytes, false);
}

uint64_t bytes_sleb(struct bytes *bytes)
{
    return leb(bytes, true);
}

uint64_t bytes_pointer(struct bytes *bytes, unsigned encoding)
{
    uint64_t base = encoding & POINTER_FROM_HERE ? bytes->address : 0;

    switch (encoding & ~POINTER_FROM_HERE) {
    case POINTER_ABSOLUTE:
    case POINTER_U64:
    case POINTER_S64:
        return base + bytes_unsigned(bytes, 8);
    case POINTER_U32:
        return base + bytes_unsigned(bytes, 4);
    case POINTER_S32:
        return base + bytes_signed(bytes, 4);
    case POINTER_U16:
        return base + bytes_unsigned(bytes, 2);
    case POINTER_S16:
        return base + bytes_signed(bytes, 2);
    case POINTER_ULEB:
        return base + bytes_uleb(bytes);
    case POINTER_SLEB:
        return base + bytes_sleb(bytes);
    default:
        bytes->failed = true;
        return 0;
    }
}

uint32_t eh_frame_header(struct bytes *fields, size_t bytes)
{
    unsigned version = bytes_unsigned(fields, 1);
    unsigned section_encoding = bytes_unsigned(fields, 1);
    unsigned count_encoding = bytes_unsigned(fields, 1);
    unsigned row_encoding = bytes_unsigned(fields, 1);

    bytes_pointer(fields, section_encoding);

    uint64_t count = bytes_pointer(fields, count_encoding);

    if (fields->failed || version != 1 || row_encoding != (POINTER_FROM_TABLE | POINTER_S32) ||
        count > bytes / sizeof(struct eh_frame_row))
        return 0;
    return (uint32_t)count;
}
