/* The rows of files. */
#include <string.h>

#include "decode/mounts.h"
#include "decode/parts.h"
#include "rprof/io.h"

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
