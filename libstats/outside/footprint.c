#include "outside/footprint.h"

#include "outside/subject.h"

enum {
    FOOTPRINT_WORDS = 512,
};

struct footprint footprint_of(const struct raw_stack *stack)
{
    const struct raw_frame *frames = stack->frames;
    struct footprint footprint = {0};

    for (unsigned i = 0; i + 1 < stack->count && i < FOOTPRINT_FRAMES; i++) {
        if (!frames[i].cfa || frames[i].cfa - frames[0].cfa >= FOOTPRINT_WORDS * sizeof(uint64_t))
            break;
        footprint.slots[i] = frames[i].cfa - sizeof(uint64_t);
        footprint.addresses[footprint.count++] = frames[i + 1].address + 1;
    }
    return footprint;
}

bool footprint_is_intact(const struct footprint *footprint, const struct subject *subject)
{
    uint64_t words[FOOTPRINT_WORDS], start = footprint->slots[0];
    size_t bytes = footprint->count ? footprint->slots[footprint->count - 1] - start + 8 : 0;

    if (!bytes || subject_read(subject, start, words, bytes) != bytes)
        return false;
    for (unsigned i = 0; i < footprint->count; i++) {
        if (words[(footprint->slots[i] - start) / sizeof(*words)] != footprint->addresses[i])
            return false;
    }
    return true;
}
