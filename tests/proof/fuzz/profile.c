/* Fuzzes the reader of saved profiles. zlib passes a body that is not compressed straight on. */
#include <string.h>

#include "derive/saved.h"
#include "fuzzer.h"
#include "reports.h"

enum {
    COLUMNS_PER_CHANGE = 100,
};

/* Copies a profile, value by value. It stops at the end of either buffer. */
struct rewriter {
    const uint8_t *from, *end;
    uint8_t *to, *limit;
    unsigned seed;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_and_report(data, size);
    return 0;
}

static uint64_t take(struct rewriter *rewriter)
{
    uint64_t value = 0;

    for (unsigned shift = 0; rewriter->from < rewriter->end && shift < 64; shift += 7) {
        value |= (uint64_t)(*rewriter->from & 0x7f) << shift;
        if (*rewriter->from++ < 0x80)
            break;
    }
    return value;
}

static uint64_t put(struct rewriter *rewriter, uint64_t value)
{
    for (uint64_t rest = value; rewriter->to < rewriter->limit; rest >>= 7) {
        *rewriter->to++ = rest < 0x80 ? rest : rest | 0x80;
        if (rest < 0x80)
            break;
    }
    return value;
}

static uint64_t copy_number(struct rewriter *rewriter, bool change)
{
    static const uint64_t extremes[] = {0, 1, 2, 3, 5, UINT32_MAX, INT64_MAX, -2, -1};
    uint64_t value = take(rewriter);
    size_t choice = rand_r(&rewriter->seed) % (sizeof(extremes) / sizeof(*extremes) + 1);

    if (change)
        value = choice ? extremes[choice - 1] : value << rand_r(&rewriter->seed) % 32;
    return put(rewriter, value);
}

static uint64_t copy_text(struct rewriter *rewriter, bool change)
{
    static const char awkward[] = "/\"\\\n\x1b%<\xff\xe2";
    uint64_t length = take(rewriter);
    uint64_t kept = put(rewriter, change ? rand_r(&rewriter->seed) % (length / 2 + 1) * 2 : length);

    for (uint64_t i = 0; i < length && rewriter->from < rewriter->end; i++, rewriter->from++) {
        size_t choice = change ? rand_r(&rewriter->seed) % 64U : sizeof(awkward);

        if (i < kept && rewriter->to < rewriter->limit)
            *rewriter->to++ = choice < sizeof(awkward) - 1 ? awkward[choice] : *rewriter->from;
    }
    return length;
}

static void copy_value(struct rewriter *rewriter, unsigned encoding, bool change)
{
    if (encoding == ENCODED_TEXT) {
        copy_text(rewriter, change);
    } else if (encoding == ENCODED_HISTOGRAM) {
        copy_number(rewriter, false);
        for (uint64_t left = copy_number(rewriter, false); left && rewriter->from < rewriter->end;
             left--)
            copy_number(rewriter, change);
    } else if (encoding == ENCODED_REFERENCE && change) {
        put(rewriter, rand_r(&rewriter->seed) % (take(rewriter) | 1));
    } else {
        copy_number(rewriter, change);
    }
}

static void copy_table(struct rewriter *rewriter)
{
    uint8_t encodings[SAVED_COLUMNS];
    bool chosen[SAVED_COLUMNS];
    size_t columns = copy_number(rewriter, false) % SAVED_COLUMNS;

    for (size_t i = 0; i < columns; i++) {
        copy_text(rewriter, false);
        if ((encodings[i] = copy_number(rewriter, false)) == ENCODED_REFERENCE)
            copy_text(rewriter, false);
        chosen[i] = rand_r(&rewriter->seed) % COLUMNS_PER_CHANGE == 0;
    }
    for (uint64_t rows = copy_number(rewriter, false);
         columns && rows && rewriter->from < rewriter->end; rows--) {
        for (size_t i = 0; i < columns; i++)
            copy_value(rewriter, encodings[i], chosen[i] && rand_r(&rewriter->seed) % 4);
    }
}

/* Changing whole columns keeps the file in step, and so reaches the findings and the formatters. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (size <= SAVED_HEADER_BYTES || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, capacity);

    uint8_t *original = memcpy(malloc(size), data, size);
    struct rewriter rewriter = {original + SAVED_HEADER_BYTES, original + size,
                                data + SAVED_HEADER_BYTES, data + capacity, seed};

    while (copy_text(&rewriter, false))
        copy_table(&rewriter);
    free(original);
    return rewriter.to - data;
}
