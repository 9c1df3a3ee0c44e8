/* Fuzzes the reader of saved profiles. zlib passes a body that is not compressed straight on. */
#include <string.h>

#include "fuzzer.h"
#include "reports.h"

enum {
    LONGEST_VARINT = 10,
    MOST_CHANGES = 4,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_and_report(data, size);
    return 0;
}

static size_t encode(uint8_t *bytes, uint64_t value)
{
    size_t length = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[length++] = value | 0x80;
    bytes[length] = value;
    return length + 1;
}

static size_t replace_varint(uint8_t *data, size_t size, unsigned *seed)
{
    static const uint64_t extremes[] = {0, 1, 2, 3, 9, UINT32_MAX, INT64_MAX, -2, -1};
    uint8_t bytes[LONGEST_VARINT];
    size_t length = encode(bytes, extremes[rand_r(seed) % (sizeof(extremes) / sizeof(*extremes))]);
    size_t start = rand_r(seed) % size, end = start;

    while (start && data[start - 1] & 0x80)
        start--;
    while (end < size && data[end++] & 0x80)
        continue;
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, bytes, length);
    return size - (end - start) + length;
}

/* A whole number in place of another keeps the rest in step, and so reaches the formatters. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (!size || size + (size_t)MOST_CHANGES * LONGEST_VARINT > capacity || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, capacity);
    for (int left = 1 + rand_r(&seed) % MOST_CHANGES; left > 0; left--)
        size = replace_varint(data, size, &seed);
    return size;
}
