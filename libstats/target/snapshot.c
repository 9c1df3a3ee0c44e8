/* Putting the running and the ended members together in one sealed profile. */
#include <stdio.h>
#include <string.h>

#include "analysis/seal.h"
#include "base/failure.h"
#include "outside/look.h"
#include "target/obstacles.h"
#include "target/ranks.h"
#include "target/target.h"

enum {
    SURVIVORS_NAMED = 3,
};

enum ended_rows {
    ENDED_LEFT_OUT,
    ENDED_COPIED,
    ENDED_MOVED,
};

static void note_survivors(struct ais_profile *profile)
{
    char names[512] = "";
    size_t length = 0;
    uint64_t count = 0;

    for (ais_id id = 2; id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process->state == AIS_RUNNING && count++ < SURVIVORS_NAMED)
            length += (size_t)snprintf(names + length, sizeof(names) - length, "%s%d (%.60s)",
                                       length ? ", " : "", process->pid, process->command);
    }
    if (count)
        profile_gap(profile, "survivors", count,
                    "descendants were still running when the program ended, and are counted only "
                    "until then: %s%s; use --wait-all to wait for them",
                    names, count > SURVIVORS_NAMED ? " and more" : "");
}

/* The processes that the reader can still act on go by the pids that it knows them by. */
static void use_our_pids(const struct ais_target *target, struct ais_profile *profile)
{
    for (const struct member *member = target->members; member; member = member->next) {
        struct ais_process like = {.key = identity_key(&member->identity)};
        ais_id id = member->pid ? profile_find(profile, AIS_PROCESSES, &like) : 0;

        if (!id)
            continue;
        struct ais_process *row = profile_edit(profile, AIS_PROCESSES, id);
        if (member->ppid && (member == target->root || row->pid != member->pid))
            row->ppid = member->ppid;
        row->pid = member->pid;
    }
}

static void clear_up_after_the_killed(struct ais_target *target, const struct ais_profile *profile)
{
    for (ais_id id = 1; target->folders && id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process->outside && process->state != AIS_RUNNING && process->state != AIS_EXITED)
            folder_remove_unfinished(target->folders, process->pid, 0);
    }
}

static void note_reader_gaps(const struct ais_target *target, struct ais_profile *profile)
{
    if (target->root && target->root->state != AIS_RUNNING)
        note_survivors(profile);
    if (target->waited && target->pidfd_error && !target->run_id)
        profile_gap(profile, "no-pidfd", 1,
                    "pidfd_open was refused (%s), so the end of the process is found by polling, "
                    "up to 10 ms late; the counts are not affected",
                    strerror(target->pidfd_error));
    if (target->deferred)
        profile_gap(profile, "reader-limit", target->deferred,
                    "the reader cannot keep every segment open, so some processes are not counted; "
                    "raise its limit of %ld descriptors (ulimit -n)",
                    target->descriptor_limit);
}

static void complete_run(struct ais_target *target, struct ais_profile *profile, ais_id root)
{
    struct ais_run *run = profile_edit(profile, AIS_RUNS, target_run_row(target, profile));
    const struct ais_process *first = ais_profile_row(profile, AIS_PROCESSES, root);

    run->process = root;
    run->command = first ? first->command : profile_text(profile, "");
    run->start_ns = first ? first->start_ns : target->attached_ns;
    run->end_ns = first ? first->end_ns : now_on(CLOCK_REALTIME);
    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_PROCESSES); id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);

        if (process->end_ns > run->end_ns && (process->rank == run->rank || run->rank < 0))
            run->end_ns = process->end_ns;
        if (!first && process->start_ns && process->start_ns < run->start_ns)
            run->start_ns = process->start_ns;
    }
}

static enum ais_status seal(struct ais_profile *profile, struct ais_profile **result)
{
    enum ais_status status = profile_seal(profile);

    *result = status == AIS_OK ? profile : NULL;
    if (status != AIS_OK)
        ais_profile_free(profile);
    return status;
}

static struct look begin_look(const struct ais_target *target, struct ais_profile *profile)
{
    struct look look = {profile, target->symbolizer};

    for (const struct member *member = target->members; member; member = member->next)
        if (target->symbolizer && member->state == AIS_RUNNING && member->pid)
            look_add(&look, member->pid, identity_key(&member->identity));
    return look;
}

static enum ais_status take(struct ais_target *target, enum ended_rows ended_rows,
                            struct ais_profile **result)
{
    bool with_ended = ended_rows != ENDED_LEFT_OUT;
    struct ais_profile *profile = profile_new();
    struct children children = {0};
    ais_id root = 0;

    if (!profile)
        return fail(AIS_NO_MEMORY, "out of memory");

    struct look look = begin_look(target, profile);

    if (target->root) {
        root = target_describe(target, target->root, profile, &children);
        if (target->root->obstacle)
            gap_for_obstacle(profile, target->root->obstacle, target->program);
    }
    if (with_ended) {
        struct ais_profile *fresh = ended_rows == ENDED_MOVED ? profile_new() : NULL;

        if (fresh) {
            profile_absorb(profile, target->ended);
            target->ended = fresh;
        } else {
            profile_merge(profile, target->ended);
        }
        children_include(&children, &target->children);
    }
    for (struct member *member = target->members; member; member = member->next)
        if (member != target->root)
            target_describe(target, member, profile, &children);
    look_finish(&look);

    struct watched_span span = {
        .from_ns = target->announced_ns ? target->announced_ns : target->scanned_ns,
        .until_ns = target->scanned_ns,
        .explained = target->agent_failed || target->deferred,
        .files_only = target->files_only,
        .other_pids = target->spans_namespaces,
    };
    bool every_row = with_ended && target->root && !target_is_summing(target);
    children_apply(&children, profile, every_row ? &span : NULL);
    children_free(&children);
    oom_mark_victims(&target->memory, profile);
    use_our_pids(target, profile);

    if (target->run_id)
        clear_up_after_the_killed(target, profile);
    note_reader_gaps(target, profile);
    if (root)
        ranks_assign(profile, root);
    complete_run(target, profile, root);
    return seal(profile, result);
}

enum ais_status ais_target_snapshot(struct ais_target *target, struct ais_profile **profile)
{
    if (!target || !profile)
        return fail(AIS_INVALID_ARGUMENT, "a snapshot needs a target and a place to go");
    target_refresh(target);
    return take(target, ENDED_COPIED, profile);
}

enum ais_status ais_target_last_snapshot(struct ais_target *target, struct ais_profile **profile)
{
    if (!target || !profile)
        return fail(AIS_INVALID_ARGUMENT, "a snapshot needs a target and a place to go");
    target_refresh(target);
    return take(target, ENDED_MOVED, profile);
}

enum ais_status ais_target_drain(struct ais_target *target, struct ais_profile **running,
                                 struct ais_profile **ended)
{
    if (!target || !running || !ended)
        return fail(AIS_INVALID_ARGUMENT, "a drain needs a target and two places to go");
    target_refresh(target);
    struct ais_profile *fresh = profile_new();
    enum ais_status status =
        fresh ? take(target, ENDED_LEFT_OUT, running) : fail(AIS_NO_MEMORY, "out of memory");
    if (status != AIS_OK) {
        ais_profile_free(fresh);
        return status;
    }
    children_apply(&target->children, target->ended, NULL);
    children_free(&target->children);
    oom_mark_victims(&target->memory, target->ended);
    oom_forget_ended(target);
    status = seal(target->ended, ended);
    target->ended = fresh;
    target->ended_count = 0;
    if (status != AIS_OK)
        ais_profile_free(*running);
    return status;
}
