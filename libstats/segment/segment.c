#include "segment/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "rprof/process.h"
#include "segment/guard.h"

enum {
    SMALLEST_MAPPING_BYTES = 64 * 1024,
    LARGEST_COPY_BYTES = 64 * 1024, /* up to here, reading a file costs less than mapping it */
    KEPT_RESIDENT_BYTES = 4 * 1024 * 1024,
};

struct segment {
    int fd;
    struct stat file;
    struct rprof_header header;
    off_t process_offset; /* 0 until it is known */
    bool final;
    unsigned searched_type;
    rprof_ref search_start;
    char *base;
    size_t mapped_bytes;
    char *copy; /* of a small segment that is final */
    size_t copied_bytes;
    char path[];
};

static enum ais_status check_header(const struct rprof_header *header, size_t length,
                                    const char *path)
{
    static const char no_magic[sizeof(header->magic)];

    if (memcmp(header->magic, no_magic, sizeof(no_magic)) == 0)
        return fail(AIS_TIMED_OUT, "%s is %s: its process never finished making it", path,
                    length ? "incomplete" : "empty");
    if (memcmp(header->magic, RPROF_MAGIC, length < 8 ? length : 8) != 0)
        return fail(AIS_DAMAGED, "%s is not a segment: it does not start with " RPROF_MAGIC, path);
    if (length < sizeof(*header))
        return fail(AIS_DAMAGED, "%s is cut short: it ends within its header", path);
    if (header->byte_order == __builtin_bswap32(RPROF_BYTE_ORDER))
        return fail(AIS_UNSUPPORTED, "%s has another byte order: read it where it was made", path);
    if (header->major > RPROF_MAJOR)
        return fail(
            AIS_UNSUPPORTED,
            "%s has format version %u, and this ais-stats reads version %u: use a newer one", path,
            header->major, RPROF_MAJOR);
    if (header->used_bytes > RPROF_MAX_CAP)
        return fail(AIS_DAMAGED,
                    "%s is damaged: it claims %" PRIu64 " bytes, past the limit of 1 GiB", path,
                    header->used_bytes);
    if (header->major < 1 || header->byte_order != RPROF_BYTE_ORDER ||
        header->header_bytes < sizeof(*header) || header->header_bytes > header->used_bytes ||
        (header->header_bytes | header->used_bytes) % RPROF_CHUNK_ALIGNMENT)
        return fail(AIS_DAMAGED, "%s is damaged: its header makes no sense", path);
    return AIS_OK;
}

static enum ais_status check_length(struct segment *segment)
{
    if (fstat(segment->fd, &segment->file) != 0)
        return fail_errno(errno, "cannot read %s", segment->path);
    if ((uint64_t)segment->file.st_size < segment->header.used_bytes)
        return fail(AIS_DAMAGED, "%s is cut short: it has %jd of its %" PRIu64 " bytes",
                    segment->path, (intmax_t)segment->file.st_size, segment->header.used_bytes);
    return AIS_OK;
}

static enum ais_status read_header(struct segment *segment)
{
    struct rprof_header header = {0};
    /* The magic is stored last, so only what is read after it can be relied on. */
    ssize_t length = pread(segment->fd, &header, sizeof(header.magic), 0);

    if (length > 0 && header.magic[0])
        length = pread(segment->fd, &header, sizeof(header), 0);
    if (length < 0)
        return fail_errno(errno, "cannot read %s", segment->path);

    enum ais_status status = check_header(&header, length, segment->path);

    header.host[sizeof(header.host) - 1] = '\0';
    segment->header = header;
    /* The size may be from before the owner set it. */
    if (status == AIS_OK && (uint64_t)segment->file.st_size < header.used_bytes)
        return check_length(segment);
    return status;
}

static enum ais_status open_regular(struct segment *segment, int directory_fd)
{
    const char *path = segment->path;
    struct stat named;

    /* Merely opening a device or a FIFO has effects. */
    if (fstatat(directory_fd, path, &named, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_errno(errno, "cannot open %s", path);
    if (!S_ISREG(named.st_mode))
        return fail(AIS_DAMAGED, "%s is not a segment: it is %s", path,
                    S_ISLNK(named.st_mode)   ? "a symbolic link"
                    : S_ISDIR(named.st_mode) ? "a directory"
                                             : "not a regular file");
    segment->fd =
        openat(directory_fd, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (segment->fd < 0 || fstat(segment->fd, &segment->file) != 0)
        return fail_errno(errno, "cannot open %s", path);
    if (!S_ISREG(segment->file.st_mode))
        return fail(AIS_DAMAGED, "%s is not a segment: it is not a regular file", path);
    return AIS_OK;
}

enum ais_status segment_open(int directory_fd, const char *path, struct segment **result)
{
    size_t path_bytes = strlen(path) + 1;
    struct segment *segment = calloc(1, sizeof(*segment) + path_bytes);

    *result = NULL;
    if (!segment)
        return fail_errno(ENOMEM, "cannot open %s", path);
    memcpy(segment->path, path, path_bytes);
    segment->fd = -1;

    enum ais_status status = open_regular(segment, directory_fd);

    if (status == AIS_OK)
        status = read_header(segment);
    if (status == AIS_OK)
        *result = segment;
    else
        segment_close(segment);
    return status;
}

void segment_close(struct segment *segment)
{
    if (!segment)
        return;
    if (segment->base)
        munmap(segment->base, segment->mapped_bytes);
    if (segment->fd >= 0)
        close(segment->fd);
    free(segment->copy);
    free(segment);
}

const struct rprof_header *segment_header(const struct segment *segment)
{
    return &segment->header;
}

int segment_fd(const struct segment *segment)
{
    return segment->fd;
}

const char *segment_path(const struct segment *segment)
{
    return segment->path;
}

const struct stat *segment_stat(const struct segment *segment)
{
    return &segment->file;
}

bool segment_is_locked(const struct segment *segment)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = RPROF_LOCK_OWNER, .l_len = 1};

    return !segment->final && fcntl(segment->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

off_t segment_process_offset(struct segment *segment)
{
    off_t first = segment->header.header_bytes;
    struct rprof_chunk chunk;

    if (!segment->process_offset &&
        pread(segment->fd, &chunk, sizeof(chunk), first) == sizeof(chunk) &&
        chunk.type == RPROF_PROCESS)
        segment->process_offset = first + chunk.first;
    return segment->process_offset;
}

uint32_t segment_state(struct segment *segment)
{
    off_t process = segment_process_offset(segment);
    off_t at = process + (off_t)offsetof(struct rprof_process, state);
    uint32_t state;

    if (segment->final)
        return RPROF_EXITED;
    return process && pread(segment->fd, &state, sizeof(state), at) == sizeof(state) ? state : 0;
}

/* In this order: the lock is also free during an exec, and the next image may exit at any time. */
bool segment_is_final(struct segment *segment)
{
    return segment->final = segment_state(segment) == RPROF_EXITED && !segment_is_locked(segment);
}

static enum ais_status map_used_bytes(struct segment *segment)
{
    size_t bytes = SMALLEST_MAPPING_BYTES;

    if (segment->header.used_bytes <= segment->mapped_bytes)
        return AIS_OK;
    while (bytes < segment->header.used_bytes)
        bytes *= 2;

    char *base = mmap(NULL, bytes, PROT_READ, MAP_SHARED, segment->fd, 0);

    if (base == MAP_FAILED)
        return fail_errno(errno, "cannot map %s", segment->path);
    if (segment->base)
        munmap(segment->base, segment->mapped_bytes);
    segment->base = base;
    segment->mapped_bytes = bytes;
    return AIS_OK;
}

struct live_read {
    struct segment *segment;
    segment_reader *read;
    void *context;
    bool outgrown;
};

static enum ais_status read_used_bytes(const char *base, size_t mapped_bytes, void *context)
{
    struct live_read *live = context;
    struct rprof_header header = live->segment->header;

    header.used_bytes =
        __atomic_load_n(&((const struct rprof_header *)base)->used_bytes, __ATOMIC_ACQUIRE);
    if (header.used_bytes < live->segment->header.used_bytes)
        return fail(AIS_DAMAGED, "%s was overwritten while it was read", live->segment->path);

    enum ais_status status = check_header(&header, sizeof(header), live->segment->path);

    if (status != AIS_OK)
        return status;
    live->segment->header.used_bytes = header.used_bytes;
    live->outgrown = header.used_bytes > mapped_bytes;
    return live->outgrown ? AIS_OK : live->read(base, header.used_bytes, live->context);
}

static enum ais_status was_cut(const struct segment *segment)
{
    return fail(AIS_DAMAGED, "%s was cut short while it was read", segment->path);
}

static enum ais_status read_mapping(struct segment *segment, struct live_read *live)
{
    enum ais_status status = map_used_bytes(segment);

    if (status == AIS_OK &&
        !guarded_read(segment->base, segment->mapped_bytes, read_used_bytes, live, &status))
        return was_cut(segment);
    /* A cut within a page raises no signal. */
    return status == AIS_OK ? check_length(segment) : status;
}

static enum ais_status read_copy(struct segment *segment, struct live_read *live)
{
    size_t bytes = segment->header.used_bytes;

    if (segment->copied_bytes < bytes) {
        free(segment->copy);
        segment->copied_bytes = 0;
        if (!(segment->copy = malloc(bytes)))
            return fail_errno(ENOMEM, "cannot copy %s", segment->path);
        if (pread(segment->fd, segment->copy, bytes, 0) != (ssize_t)bytes)
            return was_cut(segment);
        segment->copied_bytes = bytes;
    }
    return read_used_bytes(segment->copy, bytes, live);
}

enum ais_status segment_read_live(struct segment *segment, segment_reader *read, void *context)
{
    struct live_read live = {segment, read, context, .outgrown = true};
    enum ais_status status = AIS_OK;

    while (status == AIS_OK && live.outgrown) {
        bool copied = segment->final && segment->header.used_bytes <= LARGEST_COPY_BYTES;

        status = copied ? read_copy(segment, &live) : read_mapping(segment, &live);
    }
    return status;
}

rprof_ref *segment_search_start(struct segment *segment, unsigned type)
{
    if (segment->searched_type != type)
        segment->search_start = segment->header.header_bytes;
    segment->searched_type = type;
    return &segment->search_start;
}

void segment_rest(struct segment *segment)
{
    if (segment->mapped_bytes > KEPT_RESIDENT_BYTES)
        madvise(segment->base, segment->mapped_bytes, MADV_DONTNEED);
}
