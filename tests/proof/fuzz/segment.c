/* Fuzzes the reader of segments. */
#include <string.h>

#include "fuzzer.h"
#include "reports.h"
#include "rprof/segment.h"

enum {
    MOST_CHANGES = 24,
    HEADER_CHANGE_EVERY = 50,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_and_report(data, size);
    return 0;
}

/* A chunk with records, and with as good a chance for each type; or NULL. */
static struct rprof_chunk *choose_chunk(uint8_t *data, size_t size, unsigned *seed)
{
    struct rprof_chunk *of_type[RPROF_TYPE_LIMIT] = {0}, *chunk, *chosen = NULL;
    unsigned seen[RPROF_TYPE_LIMIT] = {0}, types = 0;

    for (size_t at = sizeof(struct rprof_header); at + sizeof(*chunk) < size; at += chunk->bytes) {
        chunk = (struct rprof_chunk *)(data + at);
        if (!chunk->bytes || chunk->bytes % RPROF_CHUNK_ALIGNMENT)
            break;
        if (chunk->type < RPROF_TYPE_LIMIT && chunk->count && chunk->stride &&
            at + chunk->first + (uint64_t)chunk->count * chunk->stride + 8 <= size &&
            rand_r(seed) % ++seen[chunk->type] == 0)
            of_type[chunk->type] = chunk;
    }
    for (unsigned type = 0; type < RPROF_TYPE_LIMIT; type++) {
        if (of_type[type] && rand_r(seed) % ++types == 0)
            chosen = of_type[type];
    }
    return chosen;
}

static uint8_t *choose_record(struct rprof_chunk *chunk, unsigned *seed)
{
    return (uint8_t *)chunk + chunk->first + (size_t)(rand_r(seed) % chunk->count) * chunk->stride;
}

static void change_field(uint8_t *field, uint32_t reference, unsigned *seed)
{
    static const uint64_t extremes[] = {0, 1, INT32_MAX, INT64_MAX, -INT64_MAX, -2, -1};
    const uint64_t *extreme = &extremes[rand_r(seed) % (sizeof(extremes) / sizeof(*extremes))];

    switch (rand_r(seed) % 5) {
    case 0:
    case 1:
        memcpy(field - (uintptr_t)field % 8, extreme, 8);
        break;
    case 2:
        memcpy(field, &reference, 4);
        break;
    case 3:
        field[rand_r(seed) % 4] = rand_r(seed) % 20;
        break;
    default:
        LLVMFuzzerMutate(field, 4, 4);
    }
}

/* Every byte stays where it is, since one that is inserted would spoil all the offsets after it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (rand_r(&seed) % 20 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    for (int left = 1 + rand_r(&seed) % MOST_CHANGES; left > 0; left--) {
        struct rprof_chunk *chunk = choose_chunk(data, size, &seed);

        if (!chunk)
            return LLVMFuzzerMutate(data, size, capacity);

        /* A reference to a record of the wrong type, or one that closes a cycle. */
        struct rprof_chunk *other = rand_r(&seed) % 2 ? chunk : choose_chunk(data, size, &seed);
        uint32_t reference = choose_record(other, &seed) - data;
        uint8_t *field = choose_record(chunk, &seed) + (rand_r(&seed) % chunk->stride & -4);

        if (rand_r(&seed) % HEADER_CHANGE_EVERY == 0)
            field = (uint8_t *)chunk + (rand_r(&seed) % sizeof(*chunk) & -4);
        change_field(field, reference, &seed);
    }
    return size;
}
