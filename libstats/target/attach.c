/* Targets that someone else started. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/failure.h"
#include "proc/proc.h"
#include "target/segment_files.h"
#include "target/target.h"

/* Of the segments that dead processes with this pid left, the newest becomes the root's. */
static enum ais_status attach_to_remains(struct ais_target *target, struct folder *folder, int pid)
{
    enum ais_status status =
        fail(AIS_NOT_FOUND, "no process %d, and no segment of it in %s; see `ais-stats --list`",
             pid, target->options.directory);
    struct segment *newest = NULL, *segment;
    char name[NAME_MAX + 1], path[PATH_MAX + sizeof(name)];

    for (struct dirent *file; folder && (file = readdir(folder->listing));) {
        if (segment_name_pid(file->d_name) != pid)
            continue;
        snprintf(path, sizeof(path), "%s/%s", folder->path, file->d_name);
        status = segment_open(folder_fd(folder), path[0] == '/' ? path : file->d_name, &segment);
        if (status == AIS_OK && geteuid() != 0 && !segment_is_trusted(segment, geteuid())) {
            segment_close(segment);
            status =
                fail(AIS_NOT_PERMITTED, "%s belongs to another user; --read takes it anyway", path);
        }
        if (status != AIS_OK)
            continue;
        if (newest && segment_header(newest)->realtime_ns > segment_header(segment)->realtime_ns) {
            segment_close(segment);
            continue;
        }
        segment_close(newest);
        newest = segment;
        snprintf(name, sizeof(name), "%s", file->d_name);
    }
    if (!newest)
        return status == AIS_TIMED_OUT ? AIS_DAMAGED : status;
    target->user = segment_stat(newest)->st_uid;
    member_adopt(target, newest, folder, name);
    target->root = target->members;
    return target->root ? AIS_OK : fail(AIS_NO_MEMORY, "out of memory");
}

static bool is_starting(const struct ais_target *target, int pid)
{
    struct proc_stat stat;

    return proc_stat(pid, &stat) && !stat.zombie &&
           proc_age_ns(&stat) < target->options.patience_ms * MILLISECOND;
}

static enum ais_status attach_to_process(struct ais_target *target,
                                         const struct rprof_identity *identity, int pid)
{
    struct member *root = target->root = member_add(target, identity, pid);
    enum ais_status status;

    if (!root)
        return fail(AIS_NO_MEMORY, "out of memory");
    target_open_pidfd(target);
    while ((status = target_locate(target, root)) == AIS_NOT_FOUND && is_starting(target, pid)) {
        /* It may have come and gone between two looks. */
        target_poll(target);
        if (root->files)
            return AIS_OK;
        usleep(1000);
    }
    if (status == AIS_OK)
        return AIS_OK;
    if (geteuid() != 0 && target->user != geteuid())
        return fail(AIS_NOT_PERMITTED,
                    "process %d belongs to user %u; run ais-stats as that user or as root", pid,
                    target->user);
    if (status != AIS_NOT_FOUND && status != AIS_NOT_PERMITTED)
        return status;
    /* A process that is dead, or has lost its agent in an exec, maps its segment no more. */
    target_scan(target);
    return AIS_OK;
}

static enum ais_status close_unless_ok(enum ais_status status, struct ais_target **target)
{
    if (status != AIS_OK) {
        ais_target_close(*target);
        *target = NULL;
    }
    return status;
}

enum ais_status target_attach(int pid, const struct ais_target_options *options,
                              struct ais_target **result)
{
    struct rprof_identity identity;
    int leader;

    if (pid <= 0)
        return fail(AIS_INVALID_ARGUMENT, "%d is not a pid; give a number above 0", pid);
    enum ais_status status = target_new(options, result);
    if (status != AIS_OK)
        return status;
    struct ais_target *target = *result;
    struct folder *folder = folder_open(target, target->options.directory);
    status = proc_identify(pid, &identity, &target->user, &leader)
                 ? attach_to_process(target, &identity, leader)
                 : attach_to_remains(target, folder, pid);
    if (status == AIS_OK)
        target->run.key = identity_key(&target->root->identity);
    return close_unless_ok(status, result);
}

enum ais_status ais_target_attach(int pid, const struct ais_target_options *options,
                                  struct ais_target **result)
{
    enum ais_status status = target_attach(pid, options, result);

    if (status != AIS_OK)
        return status;
    struct ais_target *target = *result;
    if (!target->root->files)
        member_look_from_outside(target, target->root);
    target_refresh(target);
    return AIS_OK;
}

enum ais_status ais_target_attach_all(const struct ais_target_options *options,
                                      struct ais_target **result)
{
    enum ais_status status = target_new(options, result);

    if (status != AIS_OK)
        return status;
    struct ais_target *target = *result;
    target->everyone = true;
    target->run.key = target->attached_ns;
    if (folder_open(target, target->options.directory))
        target_refresh(target);
    else
        status = fail_errno(errno, "cannot read %s", target->options.directory);
    return close_unless_ok(status, result);
}
