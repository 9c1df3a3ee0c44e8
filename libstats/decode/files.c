/* The rows of files, and of their mappings. */
#include <string.h>
#include <sys/mman.h>

#include "decode/mounts.h"
#include "decode/parts.h"
#include "rprof/io.h"

enum {
    NAMED_MAPPINGS = 4,
};

static ais_id mount_of(const struct decoder *decoder, const char *path, uint32_t device)
{
    struct latest_mount *latest = decoder->latest_mount;
    size_t length = strrchr(path, '/') - path;

    /* With no device to tell, the path may be a mount point itself. */
    if (!device || device != latest->device || length != latest->length ||
        memcmp(path, latest->directory, length) != 0) {
        *latest = (struct latest_mount){
            path, length, device, mounts_row(decoder->mounts, decoder->profile, path, device)};
    }
    return latest->row;
}

ais_id decode_file(const struct decoder *decoder, rprof_ref ref)
{
    struct rprof_file file;

    if (!snapshot_get(decoder->snapshot, RPROF_FILES, ref, &file, sizeof(file)))
        return 0;

    const char *path = snapshot_text(decoder->snapshot, file.path);
    struct ais_file row = {
        .path = profile_text(decoder->profile, path),
        .kind = file.kind < RPROF_KINDS ? file.kind : AIS_KIND_OTHER,
        .flags = file.flags,
        .size = file.size - 1,
    };

    if (decoder->mounts && path[0] == '/' && row.kind <= AIS_KIND_DIRECTORY)
        row.mount = mount_of(decoder, path, file.device);
    return profile_add(decoder->profile, AIS_FILES, &row);
}

static void add_mapping_gap(struct decoder *decoder, ais_id mapping, const char *path)
{
    static const char consequence[] =
        "through mmap, so those reads and writes are not counted. Major faults and the bytes from "
        "storage show what they cost.";

    if (mapping <= NAMED_MAPPINGS)
        profile_gap(decoder->profile, "mapped-file", 1, "%s is used %s", path, consequence);
    else
        profile_gap(decoder->profile, "mapped-file", 1, "More files are used %s", consequence);
}

/* What shm_open gives is memory, not storage: a loader maps one for every batch. */
static bool is_shared_memory(const struct ais_file *file, const struct rprof_mapping *mapping)
{
    static const char folder[] = "/dev/shm/";

    /* So is a segment, which a nested ais-stats reads. */
    if (mapping->shared && strstr(file->path, "/" RPROF_FILE_PREFIX))
        return true;
    return mapping->shared && mapping->protection & PROT_WRITE &&
           strncmp(file->path, folder, strlen(folder)) == 0 &&
           !strchr(file->path + strlen(folder), '/');
}

void decode_mappings(struct decoder *decoder)
{
    struct rprof_mapping mapping;

    for (struct cursor at = {0};
         snapshot_next(decoder->snapshot, RPROF_MAPPINGS, &at, &mapping, sizeof(mapping));) {
        struct ais_mapping row = {
            .file = decoded_file(decoder, mapping.file),
            .protection = mapping.protection,
            .shared = mapping.shared,
            .count = mapping.count,
            .bytes = mapping.bytes,
        };
        const struct ais_file *file = ais_profile_row(decoder->profile, AIS_FILES, row.file);

        if (!file || is_shared_memory(file, &mapping))
            continue;

        ais_id id = profile_add(decoder->profile, AIS_MAPPINGS, &row);

        if (!(mapping.protection & PROT_EXEC) && file->kind <= AIS_KIND_BLOCK)
            add_mapping_gap(decoder, id, file->path);
    }
}
