/*
 * Takes snapshots of hot_writers' segment, and fails if one is torn or goes backwards. Prints how
 * many differed from the one before.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rprof/io.h"
#include "segment/segment.h"

enum {
    BLOCK_BYTES = 4096,
};

static void require(bool condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "%s\n", fault);
        exit(1);
    }
}

/* `earlier` holds each cell's last value, by its offset. */
static uint64_t check(const struct snapshot *snapshot, const char *path, struct rprof_cell *earlier)
{
    struct rprof_cell cell;
    struct rprof_file file;
    uint64_t ops = 0;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_CELLS, &at, &cell, sizeof(cell));) {
        struct rprof_cell *before = &earlier[at.ref / sizeof(cell)];

        require(snapshot_get(snapshot, RPROF_FILES, cell.file, &file, sizeof(file)), "no file");
        if (strcmp(snapshot_text(snapshot, file.path), path) != 0)
            continue;
        require(cell.bytes == cell.ops * BLOCK_BYTES &&
                    cell.sequence == (uint32_t)(cell.ops - 1) * 2,
                "torn");
        require(cell.ops >= before->ops && cell.time_ns >= before->time_ns, "backwards");
        require(cell.ops > before->ops || cell.time_ns == before->time_ns, "torn in its time");
        *before = cell;
        ops += cell.ops;
    }
    return ops;
}

int main(int argc, char **argv)
{
    struct rprof_cell *earlier = calloc(RPROF_DEFAULT_CAP / sizeof(*earlier), sizeof(*earlier));
    struct segment *segment;
    struct snapshot *snapshot;
    uint64_t ops = 0, changes = 0;

    require(argc == 4 && earlier, "usage: snapshot_checker SEGMENT FILE COUNT");
    require(segment_open(AT_FDCWD, argv[1], &segment) == AIS_OK, "cannot open the segment");
    for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
        if (snapshot_take(segment, &snapshot) != AIS_OK)
            require(false, ais_error_message());

        uint64_t now = check(snapshot, argv[2], earlier);

        require(now >= ops, "the total went backwards");
        changes += now > ops;
        ops = now;
        snapshot_free(snapshot);
    }
    printf("%" PRIu64 "\n", changes);
    segment_close(segment);
    free(earlier);
    return 0;
}
