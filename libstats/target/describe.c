/* A member as rows of a profile. */
#include <string.h>

#include "outside/outside.h"
#include "proc/proc.h"
#include "rprof/fnv.h"
#include "rprof/names.h"
#include "target/obstacles.h"
#include "target/target.h"

/* The key of the row that the ended processes of one program and rank share. */
static uint64_t program_key(const char *executable, struct rprof_rank rank)
{
    uint64_t hash = rprof_fnv(RPROF_FNV_START, executable, strlen(executable));

    return (hash + 2 * (uint64_t)rank.number) | 1;
}

static bool shares_a_row(const struct ais_target *target, const struct member *member)
{
    return member->state != AIS_RUNNING && member != target->root && target_is_summing(target);
}

static struct rprof_image latest_image(const struct snapshot *snapshot, uint32_t *state)
{
    struct rprof_process process = {0};
    struct rprof_image image;
    struct cursor at = {0};

    snapshot_next(snapshot, RPROF_PROCESS, &at, &process, sizeof(process));
    snapshot_get(snapshot, RPROF_IMAGES, process.image, &image, sizeof(image));
    *state = process.state;
    return image;
}

static void note_obstacles(const struct decoder *decoder, const struct member *member, bool latest,
                           struct children *children)
{
    const struct snapshot *snapshot = decoder->snapshot;
    struct rprof_image image;
    uint32_t state;

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_IMAGES, &at, &image, sizeof(image));)
        if (image.obstacle)
            gap_for_obstacle(decoder->profile, image.obstacle,
                             snapshot_text(snapshot, image.executable));
    image = latest_image(snapshot, &state);
    if (!latest || state != RPROF_EXECUTING || image.obstacle)
        return;
    if (member->outside || (member->state != AIS_RUNNING && !children))
        gap_for_silent_exec(decoder->profile, snapshot_text(snapshot, image.executable));
    else if (member->state != AIS_RUNNING)
        children_note_silent_exec(children, identity_key(&member->identity));
}

/* Options get reordered and passwords wiped, so it is a title only if the first word has changed.
 */
static void note_title(const struct decoder *decoder, const struct member *member)
{
    const struct snapshot *snapshot = decoder->snapshot;
    uint32_t state;
    struct rprof_image image = latest_image(snapshot, &state);
    const char *first = snapshot_text(snapshot, image.arguments), *now = member->arguments;
    struct ais_process *row = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);

    if (!now || decoder->owner->shared_key || state == RPROF_EXECUTING ||
        member->arguments_ns < snapshot_instant(snapshot, image.start_ns))
        return;
    if (!starts_with(now, first) || (now[strlen(first)] && now[strlen(first)] != ' '))
        row->title = profile_text(decoder->profile, now);
}

static ais_id describe_file(struct ais_target *target, struct member *member,
                            const struct segment_file *file, struct ais_profile *profile,
                            struct children *children)
{
    bool running = member->state == AIS_RUNNING;
    struct snapshot *snapshot;
    uint32_t state;

    if (snapshot_take(file->segment, &snapshot) != AIS_OK) {
        gap_for_damage(profile);
        return 0;
    }
    struct owner owner = {
        .run = target_run_row(target, profile),
        .pid = running ? member->pid : 0,
        .root = member->mount_ns->root,
        .state = member->state,
        .exit_code = member->exit_code,
        .signal = member->signal,
        .end_ns = file->next ? segment_header(file->next->segment)->realtime_ns : member->end_ns,
        .usage = file->next ? NULL : &member->usage,
        .history = &member->history,
        .sightings = file->next ? NULL : &member->lookout.sightings,
    };
    if (shares_a_row(target, member))
        owner.shared_key =
            program_key(snapshot_text(snapshot, latest_image(snapshot, &state).executable),
                        decode_rank(snapshot));
    struct decoder decoder = {
        .profile = profile,
        .snapshot = snapshot,
        .owner = &owner,
        .symbolizer = target->symbolizer,
        /* This machine's mounts say nothing about another's paths. */
        .mounts = identity_same_boot(&member->identity, proc_self())
                      ? namespace_mounts(member->mount_ns, owner.pid)
                      : NULL,
    };
    if (decode_snapshot(&decoder) == AIS_OK) {
        note_obstacles(&decoder, member, !file->next, children);
        if (!file->next)
            note_title(&decoder, member);
        if (!target->options.no_children)
            children_note(children, &decoder);
    } else {
        gap_for_damage(profile);
    }
    snapshot_free(snapshot);
    return decoder.process;
}

static ais_id describe_agentless(struct ais_target *target, const struct member *member,
                                 struct ais_profile *profile)
{
    struct cpu_limits limits =
        member->outside ? outside_limits(member->outside) : (struct cpu_limits){-1, -1, -1};
    struct ais_process row = {
        .key = identity_key(&member->identity),
        .parent_key = member->parent_key,
        .run = target_run_row(target, profile),
        .host = profile_text(profile, target->host),
        .command = profile_text(profile, member->command ? member->command : ""),
        .executable = profile_text(profile, member->executable ? member->executable : ""),
        .pid = (int32_t)member->identity.pid,
        .ppid = member->ppid,
        .state = member->state,
        .exit_code = member->exit_code,
        .signal = member->signal,
        .outside = true,
        .end_ns = member->end_ns ? member->end_ns : now_on(CLOCK_REALTIME),
        .usage = member->usage,
        .threads = member->threads,
        .rank = -1,
        .title = member->arguments_padded ? member->arguments : "",
        .host_cpus = limits.host_cpus,
        .cpus = limits.cpus,
        .quota_millicpus = limits.quota_millicpus,
    };

    if (shares_a_row(target, member))
        row.key = program_key(row.executable, member->rank);
    row.start_ns =
        member->start_ns && member->start_ns < row.end_ns ? member->start_ns : row.end_ns;
    if (member == target->root && target->run_id && !member->files && !member->obstacle &&
        !target->agent_failed && !target->deferred &&
        (member->outside || member->state == AIS_EXITED))
        gap_for_obstacle(profile, RPROF_NO_OBSTACLE, member->executable);
    if (member == target->root && !target->run_id && !member->files && !member->seen_running &&
        member->state != AIS_RUNNING)
        profile_gap(profile, "already-ended", 1,
                    "the process had ended before the reader came, and if it had the agent, it has "
                    "removed its segment; launch the program under ais-stats to count its calls");
    return profile_add(profile, AIS_PROCESSES, &row);
}

ais_id target_describe(struct ais_target *target, struct member *member,
                       struct ais_profile *profile, struct children *children)
{
    ais_id process = 0;

    member_observe(member);
    for (const struct segment_file *file = member->files; file; file = file->next) {
        ais_id decoded = describe_file(target, member, file, profile, children);
        process = decoded ? decoded : process;
    }
    if (!process)
        process = describe_agentless(target, member, profile);

    struct ais_process *row = profile_edit(profile, AIS_PROCESSES, process);

    /* Parents name their children by the pids of their own namespace. */
    if (member->identity.pid)
        row->pid = (int32_t)member->identity.pid;
    if (member->rank.source > row->rank_source) {
        row->rank = rprof_rank_number(member->rank);
        row->rank_source = member->rank.source;
    }
    /* The first agent can only guess how long the kernel and the loader took. */
    if (member == target->root && target->run_id && member->start_ns < row->start_ns)
        row->start_ns = member->start_ns;
    if (!shares_a_row(target, member))
        lookout_describe(&member->lookout, profile, process);
    if (member->outside)
        outside_describe(member->outside, profile, process, shares_a_row(target, member));
    node_memory_describe(&member->memory, profile, process);
    if (!shares_a_row(target, member))
        memory_watch_describe(target, member, profile, process);
    return process;
}
