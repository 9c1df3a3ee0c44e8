/* Profiles from files: saved profiles, and segments. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "target/obstacles.h"
#include "target/segment_files.h"
#include "target/target.h"

struct input {
    const char *path;
    uint64_t made_ns; /* of a sound segment; else 0 */
    size_t position;
};

/* The sound segments come first in `inputs`, and together make one input of the merge. */
struct reading {
    const struct ais_target_options *options;
    struct input *inputs;
    size_t segments;
};

/* By its magic; or, if that is what is damaged, by its name. */
static bool is_segment(const char *path)
{
    const char *slash = strrchr(path, '/');
    char magic[sizeof(RPROF_MAGIC)] = "";
    struct stat file;
    int fd = stat(path, &file) == 0 && S_ISREG(file.st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;

    if (fd >= 0) {
        if (read(fd, magic, sizeof(magic) - 1) < 0)
            magic[0] = '\0';
        close(fd);
    }
    return strcmp(magic, RPROF_MAGIC) == 0 ||
           (strcmp(magic, AIS_PROFILE_MAGIC) != 0 && segment_name_pid(slash ? slash + 1 : path));
}

static enum ais_status check_segment(const char *path, uint64_t *made_ns)
{
    struct segment *segment;
    struct snapshot *snapshot;
    enum ais_status status = segment_open(AT_FDCWD, path, &segment);

    if (status != AIS_OK)
        return status == AIS_TIMED_OUT ? AIS_DAMAGED : status;
    status = snapshot_take(segment, &snapshot);
    if (status == AIS_OK) {
        *made_ns = snapshot_header(snapshot)->realtime_ns | 1;
        snapshot_free(snapshot);
    }
    segment_close(segment);
    return status;
}

static enum ais_status read_segments(const struct reading *reading, struct ais_profile **profile)
{
    struct ais_target *target;
    struct segment *segment;
    enum ais_status status = target_new(reading->options, &target);

    if (status != AIS_OK)
        return status;
    target->files_only = true;
    for (size_t i = 0; i < reading->segments; i++) {
        if (segment_open(AT_FDCWD, reading->inputs[i].path, &segment) != AIS_OK) {
            gap_for_damage(target->ended);
            continue;
        }
        if (!target->root) {
            const struct rprof_header *header = segment_header(segment);
            target->run.key =
                header->run_ids[0] ? header->run_ids[0] : identity_key(&header->owner);
            memcpy(target->host, header->host, sizeof(target->host) - 1);
        }
        member_adopt(target, segment, NULL, "");
        target->root = target->members;
        target_refresh(target);
    }
    status = ais_target_snapshot(target, profile);
    ais_target_close(target);
    return status;
}

static enum ais_status read_input(void *context, size_t index, struct ais_profile **profile)
{
    const struct reading *reading = context;
    uint64_t made_ns;

    if (reading->segments && index == 0)
        return read_segments(reading, profile);
    const char *path =
        reading->inputs[reading->segments ? reading->segments - 1 + index : index].path;
    if (!is_segment(path))
        return ais_profile_load(path, profile);
    enum ais_status status = check_segment(path, &made_ns);
    return status != AIS_OK ? status : fail(AIS_DAMAGED, "%s was incomplete; try again", path);
}

/* Segments from the oldest, which is the root of a tree; then the rest as they were given. */
static int by_age(const void *left, const void *right)
{
    const struct input *a = left, *b = right;

    if (a->made_ns != b->made_ns)
        return a->made_ns - 1 < b->made_ns - 1 ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

enum ais_status ais_profile_read(const char *const paths[], size_t count,
                                 const struct ais_target_options *options,
                                 struct ais_profile **profile)
{
    if (!paths || !count || !profile)
        return fail(AIS_INVALID_ARGUMENT, "there is no file to read");
    struct reading reading = {options, calloc(count, sizeof(struct input))};
    if (!reading.inputs)
        return fail(AIS_NO_MEMORY, "out of memory");
    for (size_t i = 0; i < count; i++) {
        reading.inputs[i] = (struct input){.path = paths[i], .position = i};
        if (is_segment(paths[i]) && check_segment(paths[i], &reading.inputs[i].made_ns) == AIS_OK)
            reading.segments++;
    }
    qsort(reading.inputs, count, sizeof(struct input), by_age);

    size_t inputs = reading.segments ? count - reading.segments + 1 : count;
    enum ais_status status = inputs == 1 ? read_input(&reading, 0, profile)
                                         : ais_profile_merge(read_input, &reading, inputs, profile);
    free(reading.inputs);
    return status;
}
