#include "sampling/mappings.h"

#include <string.h>
#include <sys/mman.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/token_bucket.h"
#include "publish/extents.h"
#include "publish/files.h"
#include "sampling/faults.h"
#include "sampling/pages.h"
#include "sampling/sampler.h"
#include "thread/thread.h"

enum {
    MOST_REGIONS = 4096,
    PATH_BYTES = 496,
    CLAIMED = 1, /* as a region's end, while it is being filled in */
    /* Mappings of this size are worth a perf event before they have faulted. */
    LARGE_BYTES = 16 << 20,
    /* A child that ends sooner is not held up over what it has inherited. */
    WORTH_COUNTING_NS = 20 * 1000 * 1000,
};

/* One mmap. A forked child inherits it, and makes a record in its own segment when it needs one. */
struct region {
    rprof_ref record;
    uint16_t protection;
    bool shared;
    uint64_t epoch; /* of the process whose record that is */
    char path[PATH_BYTES];
};

static struct regions {
    struct span {
        uintptr_t start;
        uintptr_t end; /* 0 if the place is free */
    } spans[MOST_REGIONS];
    struct region rows[MOST_REGIONS];
} * regions;

static uint32_t region_count; /* no place from here on has been used */

/* For a program that maps a great many small files. */
static const struct token_bucket count_bucket = {.interval_ns = 1000 * 1000, .burst = 256};
static __thread uint64_t count_due_ns;

static bool same_mapping(rprof_ref ref, const void *key)
{
    const struct rprof_mapping *present = segment_at(ref);
    const struct rprof_mapping *wanted = key;

    return present->file == wanted->file && present->protection == wanted->protection &&
           present->shared == wanted->shared;
}

static rprof_ref record_for(struct writer *writer, rprof_ref file, uint16_t protection, bool shared)
{
    struct rprof_mapping key = {file, protection, shared, .faults_sampled = sampler_is_on()};
    uint32_t hash = hash_word((uint64_t)file << 32 | protection << 1 | shared);
    struct index *index = writer_part(writer, PART_MAPPINGS, sizeof(*index));
    const struct index_entry *found = index ? index_find(index, hash, same_mapping, &key) : NULL;
    struct rprof_mapping *record;

    if (found)
        return found->ref;
    if (!index || !file ||
        !(record = writer_append(writer, RPROF_MAPPINGS, 0, sizeof(key), NEED_SUMMARY)))
        return 0;
    *record = key;
    index_insert(index, hash, writer_publish(writer, RPROF_MAPPINGS));
    return segment_ref(record);
}

static struct rprof_mapping *record_of(struct writer *writer, struct region *region)
{
    if (rprof_acquire(&region->epoch) != this_thread.epoch) {
        size_t length = strnlen(region->path, PATH_BYTES);
        rprof_ref file = length ? file_named(writer, region->path, length, RPROF_KIND_FILE) : 0;

        rprof_store(&region->record, record_for(writer, file, region->protection, region->shared));
        rprof_release(&region->epoch, this_thread.epoch);
    }

    rprof_ref record = rprof_load(&region->record);

    return record ? segment_at(record) : NULL;
}

static bool have_regions(void)
{
    struct regions *none = NULL, *fresh;

    if (!rprof_acquire(&regions) && (fresh = kernel_map(sizeof(*fresh))) &&
        !__atomic_compare_exchange_n(&regions, &none, fresh, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        kernel_unmap(fresh, sizeof(*fresh));
    return rprof_acquire(&regions);
}

/* MOST_REGIONS if there is none. */
static uint32_t claim_place(void)
{
    for (uint32_t i = 0; i < MOST_REGIONS; i++) {
        uintptr_t vacant = 0;

        if (rprof_load(&regions->spans[i].end) ||
            !__atomic_compare_exchange_n(&regions->spans[i].end, &vacant, CLAIMED, false,
                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            continue;
        for (uint32_t count = rprof_load(&region_count); count <= i;)
            __atomic_compare_exchange_n(&region_count, &count, i + 1, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED);
        return i;
    }
    return MOST_REGIONS;
}

static const char *path_of(const struct rprof_mapping *record)
{
    return segment_at(((const struct rprof_file *)segment_at(record->file))->path);
}

static bool add_region(rprof_ref ref, struct span span)
{
    const struct rprof_mapping *record = segment_at(ref);
    const char *path = path_of(record);
    size_t length = strlen(path);
    uint32_t place;

    if (rprof_is_shared_memory(path, record) || !have_regions() ||
        (place = claim_place()) == MOST_REGIONS)
        return false;

    struct region *region = &regions->rows[place];

    region->record = ref;
    region->protection = record->protection;
    region->shared = record->shared;
    region->epoch = this_thread.epoch;
    region->path[0] = '\0';
    if (length < PATH_BYTES)
        memcpy(region->path, path, length + 1);
    rprof_store(&regions->spans[place].start, span.start);
    rprof_release(&regions->spans[place].end, span.end);
    return true;
}

static uintptr_t whole_pages(size_t length)
{
    return (length + page_bytes() - 1) & -(uintptr_t)page_bytes();
}

void mappings_add(rprof_ref file, uintptr_t start, size_t length, int protection, bool shared)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return;

    rprof_ref ref = record_for(writer, file, (uint16_t)protection, shared);

    writer_leave(writer);
    if (!ref)
        return;

    struct rprof_mapping *record = segment_at(ref);

    rprof_add(&record->count, 1);
    rprof_add(&record->bytes, length);
    /* No report lists it, so the reader need not walk page tables for it. */
    if (rprof_is_shared_memory(path_of(record), record))
        rprof_add(&record->examined_bytes, length);
    if (!add_region(ref, (struct span){start, start + whole_pages(length)}))
        rprof_store(&record->faults_sampled, false);
    else if (length >= LARGE_BYTES && !(protection & PROT_EXEC))
        faults_expected();
}

/* The part of a region that lies in the range; its end is 0 if there is none. */
static struct span overlap(uint32_t place, uintptr_t start, uintptr_t end)
{
    struct span span = {.end = rprof_acquire(&regions->spans[place].end)};

    span.start = rprof_load(&regions->spans[place].start);
    if (span.end <= CLAIMED || span.end <= start || end <= span.start)
        return (struct span){0};
    return (struct span){span.start > start ? span.start : start, span.end < end ? span.end : end};
}

/* MOST_REGIONS if none from `place` on lies in the range. */
static uint32_t next_within(uint32_t place, uintptr_t start, uintptr_t end)
{
    for (uint32_t count = rprof_acquire(&region_count); place < count; place++) {
        if (overlap(place, start, end).end)
            return place;
    }
    return MOST_REGIONS;
}

bool mappings_overlap(uintptr_t start, size_t length)
{
    return next_within(0, start, start + length) != MOST_REGIONS;
}

struct rprof_mapping *mapping_at(struct writer *writer, uintptr_t address)
{
    uint32_t place = next_within(0, address, address + 1);

    return place == MOST_REGIONS ? NULL : record_of(writer, &regions->rows[place]);
}

rprof_ref mappings_file_at(uintptr_t address)
{
    struct writer *writer = agent_writer();

    if (!writer)
        return 0;

    const struct rprof_mapping *record = mapping_at(writer, address);

    writer_leave(writer);
    return record ? record->file : 0;
}

static void count_touched(struct region *region, struct span span)
{
    uint64_t now_ns = clock_now();
    bool inherited = rprof_load(&region->epoch) != this_thread.epoch;

    if ((inherited && clock_between(segment.header->monotonic_ns, now_ns) < WORTH_COUNTING_NS) ||
        !token_bucket_take(&count_due_ns, count_bucket, now_ns))
        return;

    struct page_count pages = pages_count_present(span.start, span.end);
    struct writer *writer = pages.present_bytes || !inherited ? agent_writer() : NULL;
    struct rprof_mapping *record = writer ? record_of(writer, region) : NULL;

    if (writer)
        writer_leave(writer);
    if (record) {
        rprof_add_shared(&record->touched_bytes, pages.present_bytes);
        rprof_add_shared(&record->examined_bytes, pages.examined_bytes);
    }
}

/* A hole in the middle of a region stays part of it. */
static void remove_range(uintptr_t start, uintptr_t end)
{
    for (uint32_t place = 0; (place = next_within(place, start, end)) != MOST_REGIONS; place++) {
        struct span part = overlap(place, start, end), *span = &regions->spans[place];
        bool head = part.start == span->start, tail = part.end == span->end;

        if (!part.end)
            continue;
        count_touched(&regions->rows[place], part);
        if (tail)
            rprof_release(&span->end, head ? 0 : part.start);
        else if (head)
            rprof_store(&span->start, part.end);
    }
}

void mappings_remove(uintptr_t start, size_t length)
{
    remove_range(start, start + whole_pages(length));
}

void mappings_image_ends(void)
{
    remove_range(0, UINTPTR_MAX);
}
