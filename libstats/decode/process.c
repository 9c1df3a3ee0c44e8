/* The row of a segment's owner: who it is, how and when it ended, and what the kernel counted. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/counts.h"
#include "base/failure.h"
#include "decode/parts.h"

uint64_t identity_key(const struct rprof_identity *identity)
{
    uint64_t words[5] = {identity->pid_namespace, identity->start_ticks, identity->pid}, key = 0;

    memcpy(&words[3], identity->boot_id, sizeof(identity->boot_id));
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
        key = (key ^ words[i]) * 0x9e3779b97f4a7c15;
        key ^= key >> 29;
    }
    return key;
}

struct ais_usage decode_usage(const struct rprof_usage *usage)
{
    struct ais_usage unknown;

    memset(&unknown, 0xff, sizeof(unknown));
    if (!usage->time_ns)
        return unknown;
    return (struct ais_usage){
        .user_ns = usage->user_ns,
        .system_ns = usage->system_ns,
        .resident_bytes = usage->resident_bytes ? usage->resident_bytes : AIS_UNKNOWN,
        .peak_resident_bytes =
            usage->peak_resident_bytes ? usage->peak_resident_bytes : AIS_UNKNOWN,
        .minor_faults = usage->minor_faults,
        .major_faults = usage->major_faults,
        .voluntary_switches = usage->voluntary_switches,
        .involuntary_switches = usage->involuntary_switches,
        .storage_read_bytes = usage->storage_read_bytes,
        .storage_write_bytes = usage->storage_write_bytes,
        .syscall_read_bytes = usage->syscall_read_bytes - 1,
        .syscall_write_bytes = usage->syscall_write_bytes - 1,
    };
}

struct rprof_rank decode_rank(const struct snapshot *snapshot)
{
    struct rprof_image image, best = {0};

    for (struct cursor at = {0}; snapshot_next(snapshot, RPROF_IMAGES, &at, &image, sizeof(image));)
        if (image.rank.source > best.rank.source ||
            (image.rank.source == best.rank.source && image.start_ns >= best.start_ns))
            best = image;
    return best.rank;
}

/* Two readings split the same CPU time differently, so only the growth of its sum may be added. */
static void continue_cpu_time(struct ais_usage *usage, const struct ais_usage *earlier,
                              const struct ais_usage *other)
{
    uint64_t growth_ns =
        time_between(earlier->user_ns + earlier->system_ns, other->user_ns + other->system_ns);
    uint64_t system_ns = time_between(earlier->system_ns, other->system_ns);

    if (system_ns > growth_ns)
        system_ns = growth_ns;
    usage->system_ns = earlier->system_ns + system_ns;
    usage->user_ns = earlier->user_ns + growth_ns - system_ns;
}

/* Two readings of one process give the larger of each count; two processes give the sum. */
static void combine_usage(struct ais_usage *into, const struct ais_usage *other, bool same_process)
{
    struct ais_usage before = *into;
    uint64_t *to = (uint64_t *)into;
    const uint64_t *from = (const uint64_t *)other;

    for (size_t i = 0; i < sizeof(*into) / sizeof(*to); i++) {
        bool largest = same_process || &to[i] == &into->peak_resident_bytes;

        if (from[i] == AIS_UNKNOWN)
            continue;
        if (to[i] == AIS_UNKNOWN || (largest && from[i] > to[i]))
            to[i] = from[i];
        else if (!largest)
            to[i] += from[i];
    }
    if (same_process && before.user_ns != AIS_UNKNOWN && other->user_ns != AIS_UNKNOWN)
        continue_cpu_time(into, &before, other);
    into->resident_bytes =
        other->resident_bytes != AIS_UNKNOWN ? other->resident_bytes : before.resident_bytes;
}

static uint64_t last_sign_of_life(const struct snapshot *snapshot,
                                  const struct rprof_process *process)
{
    uint64_t latest = count_max(process->start_ns, process->usage.time_ns);
    struct rprof_writer writer;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));)
        latest = count_max(latest, count_max(writer.call_start_ns, writer.since_ns));
    return latest;
}

/* After the agent's last word the process still flushes its streams and frees its memory. */
static uint64_t teardown_ns(const struct owner *owner, const struct rprof_process *process)
{
    if (!owner->usage || owner->usage->user_ns == AIS_UNKNOWN)
        return 0;
    return time_between(process->usage.user_ns + process->usage.system_ns,
                        owner->usage->user_ns + owner->usage->system_ns);
}

static void find_end(struct decoder *decoder, const struct rprof_process *process)
{
    const struct snapshot *snapshot = decoder->snapshot;
    const struct owner *owner = decoder->owner;
    uint64_t end_ns = 0;

    if (owner->state == AIS_RUNNING)
        end_ns = snapshot_monotonic_time(snapshot);
    else if (process->state == RPROF_EXITED && process->end_ns)
        end_ns = process->end_ns + teardown_ns(owner, process);
    else if (owner->end_ns)
        end_ns = time_between(time_between(owner->end_ns, snapshot_time(snapshot)),
                              snapshot_monotonic_time(snapshot));
    decoder->end_known = end_ns;
    decoder->end_ns = count_max(end_ns, last_sign_of_life(snapshot, process));
    if (!decoder->end_known)
        profile_gap(decoder->profile, "end-unknown", 1,
                    "A process died with no reader watching. Its calls are all counted, but its "
                    "elapsed and CPU times stop at its last update. Launch it with ais-stats to "
                    "get those, and its status.");
}

static void set_state(struct ais_process *row, const struct owner *owner,
                      const struct rprof_process *process)
{
    bool own_word = owner->state == AIS_GONE && process->state == RPROF_EXITED;

    row->state = own_word ? AIS_EXITED : owner->state;
    row->exit_code = -1;
    if (row->state == AIS_EXITED)
        row->exit_code = own_word ? process->exit_code & 0xff : owner->exit_code;
    row->signal = row->state == AIS_KILLED ? owner->signal : -1;
}

static void set_limits(struct ais_process *row, struct cpu_limits limits)
{
    if (limits.cpus <= 0)
        return;
    row->host_cpus = limits.host_cpus;
    row->cpus = limits.cpus;
    row->quota_millicpus = limits.quota_millicpus;
}

/* The row is there already if it stands for many processes, or if this one has two segments. */
static void add_row(struct decoder *decoder, const struct ais_process *row)
{
    bool shared = decoder->owner->shared_key;

    decoder->process = profile_find(decoder->profile, AIS_PROCESSES, row);
    if (!decoder->process) {
        decoder->process = profile_intern(decoder->profile, AIS_PROCESSES, row);
        return;
    }

    struct ais_process *known = profile_edit(decoder->profile, AIS_PROCESSES, decoder->process);

    if (!shared && row->start_ns >= known->start_ns) {
        known->command = row->command;
        known->executable = row->executable;
        known->state = row->state;
        known->exit_code = row->exit_code;
        known->signal = row->signal;
    }
    set_limits(known, (struct cpu_limits){row->host_cpus, row->cpus, row->quota_millicpus});
    if (row->rank_source >= known->rank_source) {
        known->rank = row->rank;
        known->rank_source = row->rank_source;
    }
    if (row->start_ns < known->start_ns)
        known->start_ns = row->start_ns;
    known->end_ns = count_max(known->end_ns, row->end_ns);
    combine_usage(&known->usage, &row->usage, !shared);
}

enum ais_status decode_process(struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    const struct rprof_header *header = snapshot_header(snapshot);
    const struct owner *owner = decoder->owner;
    struct rprof_process process;
    struct rprof_image image;

    if (!snapshot_next(snapshot, RPROF_PROCESS, &(struct cursor){0}, &process, sizeof(process)))
        return fail(AIS_DAMAGED, "the segment of process %u is damaged: it has no process record",
                    header->owner.pid);
    snapshot_get(snapshot, RPROF_IMAGES, process.image, &image, sizeof(image));

    char *command = decode_command(snapshot, &image);

    if (!command)
        return fail_errno(ENOMEM, "cannot decode a segment");
    find_end(decoder, &process);

    struct rprof_rank rank = decode_rank(snapshot);
    struct ais_process row = {
        .key = owner->shared_key ? owner->shared_key : identity_key(&header->owner),
        .parent_key = identity_key(&header->parent),
        .run = owner->run,
        .host = profile_text(decoder->profile, header->host),
        .command = profile_text(decoder->profile, command),
        .executable = profile_text(decoder->profile, snapshot_text(snapshot, image.executable)),
        .pid = owner->pid ? owner->pid : (int32_t)header->owner.pid,
        .ppid = (int32_t)header->parent.pid,
        .start_ns = snapshot_instant(snapshot, process.start_ns),
        .end_ns = snapshot_instant(snapshot, decoder->end_ns),
        .usage = decode_usage(&process.usage),
        .rank = rprof_rank_number(rank),
        .rank_source = rank.source,
        .host_cpus = -1,
        .cpus = -1,
        .quota_millicpus = -1,
    };

    free(command);
    set_state(&row, owner, &process);
    if (owner->sightings)
        set_limits(&row, owner->sightings->limits);
    if (owner->usage)
        combine_usage(&row.usage, owner->usage, true);
    add_row(decoder, &row);
    return AIS_OK;
}
