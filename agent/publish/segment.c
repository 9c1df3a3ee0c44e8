#include "publish/segment.h"

#include <errno.h>
#include <string.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/time_namespace.h"
#include "publish/extents.h"
#include "publish/overflow.h"
#include "publish/room.h"
#include "publish/share.h"
#include "rprof/metrics.h"

struct segment segment;

static int map(int fd, const char *directory)
{
    segment = (struct segment){
        .generation = segment.generation + 1,
        .directory = directory,
        .share_bytes = share_measure(fd),
    };
    return extents_map_first(fd);
}

static int give_up(int error)
{
    for (unsigned extent = 0; extent < SEGMENT_EXTENTS && segment.origins[extent]; extent++) {
        kernel_unmap(segment.origins[extent] + extent_start(extent),
                     extent_end(extent) - extent_start(extent));
    }
    segment = (struct segment){.generation = segment.generation + 1};
    return error;
}

static void write_header(uint32_t cap_bytes)
{
    segment.header = segment_at(0);
    segment.header->major = RPROF_MAJOR;
    segment.header->minor = RPROF_MINOR;
    segment.header->byte_order = RPROF_BYTE_ORDER;
    segment.header->header_bytes = sizeof(struct rprof_header);
    segment.header->cap_bytes = cap_bytes;
    segment.header->used_bytes = sizeof(struct rprof_header);
    segment.header->monotonic_ns = clock_exact();
    segment.header->realtime_ns = time_namespace_wall_ns(segment.header->monotonic_ns);
}

/* All of this fits in the first page. */
static void write_first_chunks(void)
{
    segment.process = segment_records(RPROF_PROCESS, sizeof(*segment.process), 1, NEED_ESSENTIAL);
    memcpy(segment_records(RPROF_METRICS, sizeof(rprof_metrics[0]), countof(rprof_metrics),
                           NEED_ESSENTIAL),
           rprof_metrics, sizeof(rprof_metrics));
    segment.overflow = segment_records(RPROF_OVERFLOW, sizeof(*segment.overflow), OVERFLOW_RECORDS,
                                       NEED_ESSENTIAL);
}

int segment_create(int fd, uint32_t cap_bytes, const char *directory)
{
    cap_bytes = (cap_bytes < RPROF_MAX_CAP ? cap_bytes : RPROF_MAX_CAP) & -page_bytes();

    int error = map(fd, directory);

    segment.limit_bytes = cap_bytes;
    if (error || (error = cap_bytes ? (int)kernel(SYS_ftruncate, fd, cap_bytes) : -EFBIG) ||
        (error = room_begin()))
        return give_up(error);
    write_header(cap_bytes);
    write_first_chunks();
    return 0;
}

void segment_publish(void)
{
    uint64_t magic;

    memcpy(&magic, RPROF_MAGIC, sizeof(magic));
    rprof_release((rprof_word *)segment.header->magic, magic);
}

/* Exec ended their threads wherever they were, so their undo entries must stay as they are. */
static void retire_writers(void)
{
    uint64_t now_ns = clock_exact();

    for (struct rprof_chunk *chunk = NULL; (chunk = segment_next_chunk(chunk));) {
        if (chunk->type == RPROF_WRITERS && chunk->count)
            writer_slot_vacate(chunk_record(chunk, 0), now_ns);
    }
}

int segment_adopt(int fd, const char *directory)
{
    int error = map(fd, directory);

    if (error || (error = extents_commit(page_bytes())))
        return give_up(error);
    segment.header = segment_at(0);
    segment.limit_bytes = segment.header->cap_bytes;

    uint64_t used_bytes = segment.header->used_bytes;

    if (segment.header->major != RPROF_MAJOR || segment.header->minor != RPROF_MINOR ||
        used_bytes > segment.limit_bytes || segment.limit_bytes > RPROF_MAX_CAP)
        return give_up(-EPROTO);
    if ((error = extents_commit((used_bytes + page_bytes() - 1) & -page_bytes())))
        return give_up(error);
    segment.process = segment_find(RPROF_PROCESS);
    segment.overflow = segment_find(RPROF_OVERFLOW);
    if (!segment.process || !segment.overflow)
        return give_up(-EPROTO);
    retire_writers();
    return 0;
}
