/* Listing segments, and removing dead ones. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ais-stats/target.h>

#include "base/clocks.h"
#include "base/failure.h"
#include "decode/parts.h"
#include "proc/proc.h"
#include "target/presence.h"
#include "target/segment_files.h"

struct inventory {
    const char *directory;
    int directory_fd;
    bool cleaning;
    ais_segment_visitor *visit;
    void *context;
};

/* A launch that has yet to collect a dead process's segment will remove it itself. */
static bool awaits_collection(const struct inventory *inventory, struct segment *segment)
{
    const uint64_t *runs = segment_header(segment)->run_ids;

    for (unsigned i = 0; i < RPROF_MAX_RUNS; i++)
        if (runs[i] && presence_run_is_live(inventory->directory_fd, runs[i]))
            return true;
    return false;
}

static void visit_segment(const struct inventory *inventory, const char *name,
                          struct segment *segment, struct ais_segment_info *info)
{
    struct rprof_process process = {0};
    struct rprof_image image;
    struct snapshot *snapshot;
    char *command = NULL;
    int pid;
    bool dead = segment_owner_is_dead(segment, &pid);

    if (snapshot_take(segment, &snapshot) == AIS_OK) {
        snapshot_next(snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process));
        snapshot_get(snapshot, RPROF_IMAGES, process.image, &image, sizeof(image));
        command = decode_command(snapshot, &image);
        info->start_ns = snapshot_instant(snapshot, process.start_ns);
        snapshot_free(snapshot);
    } else {
        info->problem = ais_error_message();
    }
    info->command = command ? command : "";
    info->pid = pid ? pid : info->pid;
    info->state = !dead ? AIS_RUNNING : process.state == RPROF_EXITED ? AIS_EXITED : AIS_GONE;
    if (!inventory->cleaning || (dead && !awaits_collection(inventory, segment) &&
                                 segment_unlink(segment, inventory->directory_fd, name)))
        inventory->visit(info, inventory->context);
    free(command);
}

/* Its header cannot be trusted, so the lock, the pid in its name and its age must all agree. */
static bool is_abandoned(const struct inventory *inventory, const char *name,
                         const struct stat *file)
{
    return S_ISREG(file->st_mode) &&
           !presence_is_locked(inventory->directory_fd, name, RPROF_LOCK_OWNER) &&
           proc_has_ended(segment_name_pid(name)) &&
           now_on(CLOCK_REALTIME) > timespec_ns(file->st_mtim) + SECOND;
}

static void visit_file(const struct inventory *inventory, const char *name)
{
    char path[PATH_MAX + NAME_MAX + 2];
    struct segment *segment;
    struct stat file;

    if (fstatat(inventory->directory_fd, name, &file, AT_SYMLINK_NOFOLLOW) < 0 ||
        (file.st_uid != geteuid() && (inventory->cleaning || geteuid() != 0)))
        return;
    if (!segment_name_pid(name)) {
        if (inventory->cleaning)
            presence_remove_if_stale(inventory->directory_fd, name);
        return;
    }
    snprintf(path, sizeof(path), "%s/%s", inventory->directory, name);
    struct ais_segment_info info = {
        .path = path,
        .command = "",
        .pid = segment_name_pid(name),
        .uid = file.st_uid,
        .state = AIS_GONE,
        .bytes = (uint64_t)file.st_blocks * 512,
    };
    enum ais_status status = segment_open(inventory->directory_fd, name, &segment);
    if (status == AIS_OK) {
        visit_segment(inventory, name, segment, &info);
        segment_close(segment);
        return;
    }
    info.problem = ais_error_message();
    if (status != AIS_NOT_FOUND &&
        (!inventory->cleaning ||
         (is_abandoned(inventory, name, &file) && unlinkat(inventory->directory_fd, name, 0) == 0)))
        inventory->visit(&info, inventory->context);
}

static int is_ours(const struct dirent *file)
{
    return strncmp(file->d_name, "rprof", strlen("rprof")) == 0;
}

static enum ais_status take_inventory(struct inventory inventory)
{
    struct dirent **files;

    if (!inventory.visit)
        return fail(AIS_INVALID_ARGUMENT, "a list of segments needs a visitor");
    inventory.directory = segment_directory(inventory.directory);
    inventory.directory_fd = open(inventory.directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int count = inventory.directory_fd < 0
                    ? -1
                    : scandirat(inventory.directory_fd, ".", &files, is_ours, versionsort);
    enum ais_status status =
        count < 0 ? fail_errno(errno, "cannot read %s", inventory.directory) : AIS_OK;
    for (int i = 0; i < count; i++) {
        visit_file(&inventory, files[i]->d_name);
        free(files[i]);
    }
    if (count >= 0)
        free(files);
    if (inventory.directory_fd >= 0)
        close(inventory.directory_fd);
    return status;
}

enum ais_status ais_segments_list(const char *directory, ais_segment_visitor *visit, void *context)
{
    return take_inventory((struct inventory){directory, -1, false, visit, context});
}

enum ais_status ais_segments_clean(const char *directory, ais_segment_visitor *visit, void *context)
{
    return take_inventory((struct inventory){directory, -1, true, visit, context});
}
