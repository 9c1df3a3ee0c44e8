#include "target/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "proc/maps.h"
#include "proc/proc.h"
#include "target/segment_files.h"
#include "target/target.h"

enum {
    STARTING_MS = 2000,
    EXEC_MS = 250,
};

/* The directory's path is as the member sees it. */
static enum ais_status try_file(struct ais_target *target, struct member *member,
                                const char *directory, const char *name, bool mapped)
{
    char path[PATH_MAX + 128];
    struct segment *segment;

    snprintf(path, sizeof(path), "%s%s/%s", *directory == '/' ? member->mount_ns->root : "",
             directory, name);
    enum ais_status status = segment_open(AT_FDCWD, path, &segment);
    if (status != AIS_OK)
        return mapped ? status : AIS_NOT_FOUND;
    *strrchr(path, '/') = '\0';
    bool trusted = mapped || segment_is_trusted(segment, target->user);
    struct folder *folder =
        trusted && identity_matches(&segment_header(segment)->owner, &member->identity)
            ? folder_holding(target, *path ? path : "/", segment, name)
            : NULL;
    if (!folder) {
        segment_close(segment);
        return AIS_NOT_FOUND;
    }
    member_adopt(target, segment, folder, name);
    return AIS_OK;
}

/* Readers too map segments, but only the owner maps one for writing. */
static enum ais_status try_mapping(struct ais_target *target, struct member *member,
                                   struct mapping *mapping)
{
    char *path = strchr(mapping->path, '/'), *name = strrchr(mapping->path, '/');

    if (!path || strcmp(mapping->access, "rw-s") != 0)
        return AIS_NOT_FOUND;
    *name++ = '\0';
    bool deleted = strstr(name, " (deleted)");
    name[strcspn(name, " ")] = '\0';
    if (segment_name_pid(name) != (int)member->identity.pid)
        return AIS_NOT_FOUND;
    if (!deleted)
        return try_file(target, member, *path ? path : "/", name, true);
    profile_gap(target->ended, "segment-removed", 1,
                "%s/%s was removed while its process ran, so it is seen only from outside; "
                "restart the program, with AIS_STATS_DIR set to a directory that nothing cleans",
                path, name);
    return AIS_BUSY;
}

enum ais_status target_locate(struct ais_target *target, struct member *member)
{
    struct mapping mapping;
    char name[32];

    snprintf(name, sizeof(name), RPROF_FILE_PREFIX "%u", member->identity.pid);
    enum ais_status status = try_file(target, member, target->options.directory, name, false);
    if (status == AIS_OK || !proc_is_usable())
        return status;

    FILE *maps = maps_open(member->pid);
    if (!maps)
        return errno == EACCES || errno == EPERM ? AIS_NOT_PERMITTED : AIS_NOT_FOUND;
    while (status == AIS_NOT_FOUND && maps_next(maps, &mapping))
        status = try_mapping(target, member, &mapping);
    fclose(maps);
    return status == AIS_BUSY || status == AIS_TIMED_OUT ? AIS_NOT_FOUND : status;
}

/* An exec frees the lock until the next image has started. */
static bool is_locked_soon(const struct segment *segment)
{
    for (unsigned waited_ms = 0; waited_ms < EXEC_MS && !segment_is_locked(segment); waited_ms++)
        usleep(1000);
    return segment_is_locked(segment);
}

enum ais_status locate_segment(int pid, struct segment **segment, char *root, size_t root_size)
{
    struct ais_target_options options = {
        .size = sizeof(options), .no_stacks = true, .patience_ms = STARTING_MS};
    struct ais_target *target;
    enum ais_status status = target_attach(pid, &options, &target);

    if (status != AIS_OK)
        return status;
    struct segment_file *file = member_latest_file(target->root);
    if (file && is_locked_soon(file->segment)) {
        *segment = file->segment;
        file->segment = NULL;
        root[0] = '\0';
        if (target->root->mount_ns->root[0])
            snprintf(root, root_size, "/proc/%d/root", pid);
    } else {
        status = fail(AIS_NOT_FOUND, "process %d has no agent; start it under ais-stats", pid);
    }
    ais_target_close(target);
    return status;
}
