/* Fuzzes the reader of segments. */
#include <string.h>

#include "fuzzer.h"
#include "reports.h"

enum {
    WINDOW_BYTES = 32,
    MOST_CHANGES = 8,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_and_report(data, size);
    return 0;
}

/* The offset of a 32-bit word that is not 0, if one is soon found: most of a segment is empty. */
static size_t used_word(const uint8_t *data, size_t size, unsigned *seed)
{
    size_t offset = 0;

    for (int attempt = 0; attempt < 64; attempt++) {
        offset = rand_r(seed) % (size - 2 * WINDOW_BYTES) & -(size_t)4;
        if (memcmp(data + offset, &(uint32_t){0}, 4) != 0)
            break;
    }
    return offset;
}

/* Every byte stays where it is, since one that is inserted would spoil all the offsets after it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static const uint64_t extremes[] = {0, 1, INT32_MAX, INT64_MAX, -INT64_MAX, -2, -1};

    if (size <= 2 * WINDOW_BYTES || rand_r(&seed) % 100 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    for (int left = 1 + rand_r(&seed) % MOST_CHANGES; left > 0; left--) {
        size_t offset = used_word(data, size, &seed) + 4 * (size_t)(rand_r(&seed) % 3);
        const uint64_t *extreme = &extremes[rand_r(&seed) % (sizeof(extremes) / sizeof(*extremes))];

        switch (rand_r(&seed) % 4) {
        case 0:
            memcpy(data + (offset & -(size_t)8), extreme, 8);
            break;
        case 1: /* often a reference, to a record of the wrong type or in a cycle */
            memmove(data + offset, data + used_word(data, size, &seed), 4);
            break;
        case 2:
            data[offset + rand_r(&seed) % 4] = rand_r(&seed) % 20;
            break;
        default:
            LLVMFuzzerMutate(data + offset, WINDOW_BYTES, WINDOW_BYTES);
        }
    }
    return size;
}
