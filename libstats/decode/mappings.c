/* The rows of mapped files. */
#include "base/counts.h"
#include "decode/parts.h"

enum {
    NAMED_MAPPINGS = 4,
};

/* A sighted file's first row, and the pages that the agent counted for it. */
struct counted {
    ais_id row;
    uint64_t touched_bytes;
};

static const char *what_is_unknown(const struct decoder *decoder,
                                   const struct rprof_mapping *mapping)
{
    if (!decode_has_causes(decoder) || !mapping->faults_sampled)
        return "through mmap, so those reads and writes are not counted. Major faults and the "
               "bytes from storage show what they cost.";
    if (mapping->examined_bytes < mapping->bytes || !mapping->examined_bytes)
        return "through mmap, and the pages touched were not all counted: it is still mapped, "
               "its process was killed, it is very large, or one of a great many. The figure, if "
               "any, is from a sample or the reader's latest look.";
    return NULL;
}

static void add_gap(struct decoder *decoder, ais_id row, const char *path, const char *consequence)
{
    if (row <= NAMED_MAPPINGS)
        profile_gap(decoder->profile, "mapped-file", 1, "%s is used %s", path, consequence);
    else
        profile_gap(decoder->profile, "mapped-file", 1, "More files are used %s", consequence);
}

static ais_id add_mapping(struct decoder *decoder, const struct rprof_mapping *mapping, ais_id file)
{
    return profile_add(
        decoder->profile, AIS_MAPPINGS,
        &(struct ais_mapping){
            .file = file,
            .protection = mapping->protection,
            .shared = mapping->shared,
            .count = mapping->count,
            .bytes = mapping->bytes,
            .touched_bytes = mapping->examined_bytes ? mapping->touched_bytes : AIS_UNKNOWN,
            .storage_bytes = mapping->faults_sampled ? mapping->storage_bytes : AIS_UNKNOWN,
            .fault_ns = mapping->faults_sampled ? mapping->fault_ns : AIS_UNKNOWN,
        });
}

static void match_sighted(const struct sightings *seen, struct counted *counted, const char *path,
                          struct counted mapping)
{
    for (size_t i = 0; seen && i < seen->file_count; i++) {
        if (strcmp(seen->files[i].path, path) != 0)
            continue;
        counted[i].row = counted[i].row ? counted[i].row : mapping.row;
        count_add(&counted[i].touched_bytes, mapping.touched_bytes);
    }
}

/* The agent counts pages as they are unmapped, which a living or a killed process has not done. */
static void add_sighted(struct decoder *decoder, const struct counted *counted)
{
    const struct sightings *seen = decoder->owner->sightings;

    for (size_t i = 0; seen && i < seen->file_count; i++) {
        struct ais_mapping *row =
            counted[i].row ? profile_edit(decoder->profile, AIS_MAPPINGS, counted[i].row) : NULL;

        if (row)
            count_add(&row->touched_bytes,
                      count_difference(seen->files[i].resident_bytes, counted[i].touched_bytes));
    }
}

void decode_mappings(struct decoder *decoder)
{
    struct counted counted[MOST_SIGHTED_FILES] = {0};
    struct rprof_mapping mapping;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_MAPPINGS, &at, &mapping, sizeof(mapping));) {
        ais_id id = decoded_file(decoder, mapping.file);
        const struct ais_file *file = ais_profile_row(decoder->profile, AIS_FILES, id);

        if (!file || rprof_is_shared_memory(file->path, &mapping))
            continue;

        ais_id row = add_mapping(decoder, &mapping, id);
        const char *unknown = what_is_unknown(decoder, &mapping);

        match_sighted(decoder->owner->sightings, counted, file->path,
                      (struct counted){row, mapping.touched_bytes});
        if (unknown && !(mapping.protection & PROT_EXEC) && file->kind <= AIS_KIND_BLOCK)
            add_gap(decoder, row, file->path, unknown);
    }
    add_sighted(decoder, counted);
}
