#include "sampling/stacks.h"

#include "publish/gaps.h"
#include "sampling/part.h"
#include "unwind/origins.h"

enum {
    /* For each writer. */
    SAMPLES_FOR_ANY_WAKER = 64,
    SAMPLES_WITH_WAKERS = 512,
    /* Sixteenths of the segment's cap, so that a long job's stacks leave room for its files. */
    SHARE_FOR_WHOLE_STACKS = 4,
    SHARE_FOR_ALL_STACKS = 5,

    /* A writer's records beyond these are for objects that keep coming up, and for long calls. */
    SAMPLES_FOR_ANY_OBJECT = 8192,
    LONG_CALL_NS = 100 * 1000 * 1000,
};

static struct gap stacks_full = {
    "stacks-full",
    "the table of stacks was full, so new stacks kept only their innermost frame or none; give the "
    "segment more room, or profile a shorter run",
};

static uint64_t table_bytes;

void stacks_process_starts(void)
{
    table_bytes = 0;
}

static bool within(unsigned sixteenths)
{
    return rprof_load(&table_bytes) < segment.header->cap_bytes / 16 * sixteenths;
}

/* Returns the published copy of `record`, or 0. */
static rprof_ref add_record(struct writer *writer, struct index *index, uint32_t hash,
                            unsigned type, const void *record, uint32_t bytes, enum need need)
{
    void *copy =
        writer_append(writer, type, type == RPROF_FRAMES ? 0 : RPROF_SEQLOCKED, bytes, need);

    if (!copy)
        return 0;
    rprof_copy_words(copy, record, bytes);
    writer_publish(writer, type);
    rprof_add_shared(&table_bytes, bytes);

    rprof_ref ref = segment_ref(copy);

    index_insert(index, hash, ref);
    return ref;
}

static bool frame_matches(rprof_ref ref, const void *key)
{
    const struct rprof_frame *frame = segment_at(ref), *wanted = key;

    return frame->address == wanted->address && frame->caller == wanted->caller &&
           frame->origin == wanted->origin;
}

static rprof_ref push(struct writer *writer, rprof_ref caller, struct frame frame, unsigned share)
{
    struct sampling_part *part = sampling_part(writer);
    struct rprof_frame key = {caller, frame.origin, frame.address};
    uint32_t hash = hash_word(key.address ^ (uint64_t)caller << 32 ^ (uint64_t)key.origin << 16);

    if (!part)
        return 0;

    const struct index_entry *known = index_find(&part->frames, hash, frame_matches, &key);

    if (known)
        return known->ref;
    if (!within(share))
        return 0;
    return add_record(writer, &part->frames, hash, RPROF_FRAMES, &key, sizeof(key), NEED_ROW);
}

rprof_ref stack_push(struct writer *writer, rprof_ref caller, rprof_ref origin, uint64_t address)
{
    return push(writer, caller, (struct frame){address, origin}, SHARE_FOR_ALL_STACKS);
}

rprof_ref stack_of_frame(struct writer *writer, const char *marker, struct frame frame)
{
    rprof_ref origin = origin_marker(writer, marker);
    rprof_ref root = origin ? stack_push(writer, 0, origin, 0) : 0;

    return root ? stack_push(writer, root, frame.origin, frame.address) : 0;
}

rprof_ref stack_intern(struct writer *writer, const struct stack *walk)
{
    struct sampling_part *part = sampling_part(writer);
    rprof_ref stack = 0, none = 0;

    for (unsigned i = walk ? walk->count : 0; i-- > 0;) {
        struct frame frame = walk->frames[i];
        rprof_ref *latest = part ? &part->latest_frames[walk->count - 1 - i] : &none;

        /* The outer frames are mostly those of the last stack, and the index is seldom in cache. */
        if (!*latest ||
            !frame_matches(*latest, &(struct rprof_frame){stack, frame.origin, frame.address}))
            *latest = push(writer, stack, frame, SHARE_FOR_WHOLE_STACKS);
        stack = *latest;
        if (!stack) {
            gap_add(&stacks_full, 1);
            return stack_of_frame(writer, "[truncated]", walk->frames[0]);
        }
    }
    return stack;
}

static bool sample_matches(rprof_ref ref, const void *key)
{
    const struct rprof_sample *record = segment_at(ref);
    const struct sample *sample = key;

    return record->stack == sample->stack && record->object == sample->object &&
           record->op == sample->op && record->cause == sample->cause &&
           record->estimated == sample->estimated && record->waker == sample->waker;
}

/* Whether an object or a waker was refused before, or weighs much. If not, it is refused now. */
static bool is_notable(struct sampling_part *part, uint32_t name, uint64_t weight)
{
    rprof_ref *refused = &part->refused_objects[hash_word(name) % REFUSED_OBJECTS];

    if (*refused == name || weight >= LONG_CALL_NS)
        return true;
    *refused = name;
    return false;
}

static bool deserves_record(struct sampling_part *part, const struct sample *sample)
{
    if (sample->waker && part->samples_with_wakers >= SAMPLES_FOR_ANY_WAKER &&
        (part->samples_with_wakers >= SAMPLES_WITH_WAKERS ||
         !is_notable(part, sample->waker, sample->weight)))
        return false;
    if (!sample->object)
        return true;
    if (!within(SHARE_FOR_WHOLE_STACKS) || (part->samples_with_objects >= SAMPLES_FOR_ANY_OBJECT &&
                                            !is_notable(part, sample->object, sample->weight)))
        return false;
    part->samples_with_objects++;
    return true;
}

static rprof_ref record_for(struct writer *writer, struct sampling_part *part,
                            const struct sample *sample)
{
    struct index *index = &part->samples[sample->kind / 2];
    struct rprof_sample key = {
        .stack = sample->stack,
        .object = sample->object,
        .op = sample->op,
        .cause = sample->cause,
        .estimated = sample->estimated,
        .waker = sample->waker,
    };
    uint32_t hash = hash_word((uint64_t)key.stack << 32 ^ key.object ^ (uint64_t)key.op << 60 ^
                              (uint64_t)key.waker << 20);
    const struct index_entry *known = index_find(index, hash, sample_matches, sample);

    if (known)
        return known->ref;
    if (!deserves_record(part, sample))
        return 0;
    part->samples_with_wakers += key.waker != 0;
    return add_record(writer, index, hash, rprof_sample_type(sample->kind), &key, sizeof(key),
                      key.stack || key.object ? NEED_ROW : NEED_SUMMARY);
}

enum rprof_time_cause sample_cause(const struct sample *sample)
{
    if (!sample->op)
        return sample->cause ? sample->cause : RPROF_TIME_CPU;
    return rprof_cause_of_call(sample->object
                                   ? ((const struct rprof_file *)segment_at(sample->object))->kind
                                   : RPROF_KIND_UNKNOWN);
}

void sample_record(struct writer *writer, struct sample sample)
{
    struct sampling_part *part = sampling_part(writer);

    if (!part)
        return;
    if (sample.length_ns && sample.kind != RPROF_SAMPLE_HOLD && !sample.estimated)
        log_slow_call(writer, &part->log, &sample);

    if (sample.kind != RPROF_SAMPLE_WAIT)
        sample.waker = 0;

    rprof_ref ref = record_for(writer, part, &sample);

    if (!ref && sample.waker) {
        sample.waker = 0;
        ref = record_for(writer, part, &sample);
    }
    if (!ref && sample.object) {
        sample.object = 0;
        ref = record_for(writer, part, &sample);
    }
    if (!ref && sample.stack) {
        sample.stack = 0;
        ref = record_for(writer, part, &sample);
    }
    if (!ref)
        return;

    struct rprof_sample *record = segment_at(ref);

    writer_update_begin(writer, &record->sequence, sizeof(*record));
    rprof_add(&record->counts[sample.kind % 2], sample.count);
    rprof_add(&record->weights[sample.kind % 2], sample.weight);
    writer_update_end(&record->sequence);
    log_sample(&part->log, &sample, ref);
}
