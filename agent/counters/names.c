#include "counters/names.h"

#include <string.h>

#include "publish/gaps.h"
#include "rprof/fnv.h"

static struct gap refused = {
    .id = "metric-refused",
    .message = "Some of the program's own metrics were dropped: a name is empty or longer than 255 "
               "bytes, or the process has more than 1,024 names. Use fewer or shorter names.",
};

/* A name is known by a 64-bit hash alone, so that one compare-and-swap registers it. */
static BULK uint64_t hashes[NAME_SLOTS];

static uint64_t hash_name(const char *name, enum sort sort)
{
    uint64_t hash = rprof_fnv(RPROF_FNV_START + sort, name, strlen(name));

    return hash ? hash : 1;
}

unsigned name_slot(const char *name, enum sort sort)
{
    if (name && name[0] && strnlen(name, LONGEST_NAME + 1) <= LONGEST_NAME) {
        uint64_t hash = hash_name(name, sort);

        for (unsigned probe = 0, start = hash_word(hash); probe < NAME_SLOTS; probe++) {
            unsigned slot = (start + probe) % NAME_SLOTS;
            uint64_t present = rprof_load(&hashes[slot]);

            if (!present && __atomic_compare_exchange_n(&hashes[slot], &present, hash, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                return slot + 1;
            if (present == hash)
                return slot + 1;
        }
    }
    gap_note(&refused);
    return 0;
}

unsigned metric_slot(struct ais_metric *metric, enum sort sort)
{
    const unsigned is_refused = UINT16_MAX;
    unsigned slot = rprof_load(&metric->slots[sort]);

    if (slot == is_refused) {
        gap_note(&refused);
        return 0;
    }
    if (!slot || slot > NAME_SLOTS) {
        slot = name_slot(metric->name, sort);
        rprof_store(&metric->slots[sort], slot ? slot : is_refused);
    }
    return slot;
}

void *record_named(struct writer *writer, unsigned type, unsigned flags, uint32_t stride,
                   const char *name, rprof_ref *text)
{
    void *record = writer_append(writer, type, flags, stride, NEED_SUMMARY);

    *text = record ? writer_text(writer, name, strlen(name), NEED_SUMMARY) : 0;
    return *text ? record : NULL;
}
