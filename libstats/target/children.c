#include "target/children.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/clocks.h"
#include "target/obstacles.h"

/* The kernel gives a process's start in ticks, and a parent notes it only after the fact. */
#define START_SLACK (50 * MILLISECOND)
#define SLOWEST_START SECOND

/* One child, from its start and its end. */
struct sighting {
    uint64_t parent_key;
    uint64_t started_ns; /* 0 if its start was not noted */
    uint64_t reaped_ns;  /* 0 if it has not been */
    int32_t pid;
    int32_t wait_status;
    unsigned obstacle;
    bool of_itself; /* no child: the process `parent_key` itself ended in an exec */
    char *executable;
};

static struct sighting *append(struct children *children)
{
    if (!array_grow(&children->sightings, children->count, sizeof(struct sighting)))
        return NULL;
    return memset(&children->sightings[children->count++], 0, sizeof(struct sighting));
}

static uint64_t first_seen(const struct sighting *sighting)
{
    return sighting->started_ns ? sighting->started_ns : sighting->reaped_ns;
}

static int sightings_by_pid(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;

    return a->pid != b->pid ? compare_numbers((uint32_t)a->pid, (uint32_t)b->pid)
                            : compare_numbers(first_seen(a), first_seen(b));
}

/* Joins each end to the start before it, among the sightings from `first` on. */
static void pair_up(struct children *children, size_t first)
{
    struct sighting *all = children->sightings;
    size_t kept = first;

    if (children->count == first)
        return;
    qsort(all + first, children->count - first, sizeof(*all), sightings_by_pid);
    for (size_t i = first; i < children->count; i++) {
        if (kept > first && all[kept - 1].pid == all[i].pid && !all[kept - 1].reaped_ns &&
            all[i].reaped_ns) {
            all[kept - 1].reaped_ns = all[i].reaped_ns;
            all[kept - 1].wait_status = all[i].wait_status;
        } else {
            all[kept++] = all[i];
        }
    }
    children->count = kept;
}

void children_note(struct children *children, const struct decoder *decoder)
{
    const struct snapshot *snapshot = decoder->snapshot;
    size_t first = children ? children->count : 0;
    struct rprof_child child;

    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_CHILDREN, &at, &child, sizeof(child));) {
        const char *executable = snapshot_text(snapshot, child.executable);
        bool started = child.event == RPROF_CHILD_STARTED;

        /* A vfork child may yet have run a program by its own instruction, and have a row. */
        if (started && child.obstacle && child.obstacle != RPROF_VFORK_WITHOUT_EXEC)
            gap_for_obstacle(decoder->profile, child.obstacle, executable);
        if (!children || (!started && child.event != RPROF_CHILD_REAPED))
            continue;
        struct sighting *sighting = append(children);
        if (!sighting)
            break;
        sighting->parent_key = identity_key(&snapshot_header(snapshot)->owner);
        sighting->pid = (int32_t)child.pid;
        sighting->wait_status = child.wait_status;
        sighting->obstacle = child.obstacle;
        sighting->executable = started && *executable ? strdup(executable) : NULL;
        *(started ? &sighting->started_ns : &sighting->reaped_ns) =
            snapshot_instant(snapshot, child.time_ns);
    }
    if (children)
        pair_up(children, first);
}

void children_note_silent_exec(struct children *children, uint64_t key)
{
    struct sighting *sighting = append(children);

    if (sighting)
        *sighting = (struct sighting){.parent_key = key, .pid = -1, .of_itself = true};
}

void children_include(struct children *children, const struct children *other)
{
    struct sighting *copy;

    for (size_t i = 0; i < other->count && (copy = append(children)); i++) {
        *copy = other->sightings[i];
        copy->executable = copy->executable ? strdup(copy->executable) : NULL;
    }
}

void children_free(struct children *children)
{
    for (size_t i = 0; i < children->count; i++)
        free(children->sightings[i].executable);
    free(children->sightings);
    *children = (struct children){0};
}

static int rows_by_pid(const void *left, const void *right)
{
    const struct ais_process *a = *(struct ais_process *const *)left;
    const struct ais_process *b = *(struct ais_process *const *)right;

    return compare_numbers((uint32_t)a->pid, (uint32_t)b->pid);
}

/* Among the rows with that pid: the latest that had begun by then, its parent's if any. */
static struct ais_process *match(struct ais_process **rows, struct ais_process **end, int32_t pid,
                                 const struct sighting *child)
{
    uint64_t latest = child->reaped_ns ? child->reaped_ns + START_SLACK : UINT64_MAX;
    struct ais_process *best = NULL;

    for (; rows < end && (*rows)->pid == pid; rows++) {
        bool related = (*rows)->parent_key == child->parent_key;
        bool best_related = best && best->parent_key == child->parent_key;
        bool ended_earlier = (*rows)->state != AIS_RUNNING && (*rows)->end_ns &&
                             (*rows)->end_ns + SLOWEST_START < child->started_ns;

        if ((*rows)->start_ns > latest || (ended_earlier && !related))
            continue;
        if (!best || related > best_related ||
            (related == best_related && (*rows)->start_ns > best->start_ns))
            best = *rows;
    }
    return best;
}

static void set_end(struct ais_process *row, const struct sighting *child)
{
    int status = child->wait_status;

    row->state = WIFSIGNALED(status) ? AIS_KILLED : AIS_EXITED;
    row->exit_code = WIFSIGNALED(status) ? -1 : WEXITSTATUS(status);
    row->signal = WIFSIGNALED(status) ? WTERMSIG(status) : -1;
    if (!row->end_ns || row->end_ns > child->reaped_ns)
        row->end_ns = child->reaped_ns;
}

static const struct ais_process *row_with_key(const struct ais_profile *profile, uint64_t key)
{
    struct ais_process like = {.key = key};

    return ais_profile_row(profile, AIS_PROCESSES, profile_find(profile, AIS_PROCESSES, &like));
}

static void add_row(struct ais_profile *profile, const struct sighting *child)
{
    const struct ais_process *parent = row_with_key(profile, child->parent_key);
    struct rprof_identity stand_in = {
        .pid = (uint32_t)child->pid,
        .pid_namespace = child->parent_key,
        .start_ticks = child->started_ns,
    };

    if (!parent)
        return;
    struct ais_process row = {
        .key = identity_key(&stand_in),
        .parent_key = child->parent_key,
        .run = parent->run,
        .host = parent->host,
        .command = child->executable ? child->executable : parent->command,
        .executable = child->executable ? child->executable : parent->executable,
        .pid = child->pid,
        .ppid = parent->pid,
        .state = AIS_GONE,
        .exit_code = -1,
        .signal = -1,
        .outside = true,
        .rank = -1,
        .host_cpus = -1,
        .cpus = -1,
        .quota_millicpus = -1,
        .start_ns = child->started_ns,
        .end_ns = child->reaped_ns ? child->reaped_ns : child->started_ns,
    };
    memset(&row.usage, 0xff, sizeof(row.usage)); /* AIS_UNKNOWN throughout */
    if (child->reaped_ns)
        set_end(&row, child);
    profile_intern(profile, AIS_PROCESSES, &row);
}

/* Returns whether a child had its segment out of the reader's reach, which a gap then says. */
static bool was_out_of_reach(struct ais_profile *profile, const struct sighting *child,
                             const struct watched_span *span)
{
    bool settled = child->started_ns + SLOWEST_START < span->from_ns;

    if (span->files_only && !child->reaped_ns)
        profile_gap(profile, "unread-children", 1,
                    "children whose segments are not among the files are not counted; name theirs "
                    "too, or use -p PID");
    else if (child->reaped_ns ? first_seen(child) < span->from_ns : settled)
        profile_gap(profile, "earlier-children", 1,
                    "children that had already ended and removed their segments are not counted; "
                    "launch the program under ais-stats to count them all");
    else
        return false;
    return true;
}

static void account_for_unseen(struct ais_profile *profile, const struct sighting *child,
                               const struct watched_span *span)
{
    const struct ais_process *parent = row_with_key(profile, child->parent_key);
    bool reaped = child->reaped_ns && child->reaped_ns < span->until_ns;

    if (child->obstacle == RPROF_CHILDREN_EXCLUDED ||
        (!child->obstacle && was_out_of_reach(profile, child, span)))
        return;
    bool killed_at_birth = reaped && WIFSIGNALED(child->wait_status) &&
                           child->reaped_ns < child->started_ns + SLOWEST_START;
    bool newborn =
        !child->obstacle && !reaped && child->started_ns + SLOWEST_START > span->until_ns;
    /* Had it been alive at its parent's end, it would have a row. */
    if (killed_at_birth || (newborn && parent && parent->state != AIS_RUNNING)) {
        add_row(profile, child);
    } else if (!newborn && (child->executable || child->obstacle)) {
        add_row(profile, child);
        if (child->obstacle ? child->obstacle == RPROF_VFORK_WITHOUT_EXEC : !span->explained)
            gap_for_obstacle(profile, child->obstacle, child->executable);
    } else if (!newborn && child->started_ns && parent && !span->explained && !span->other_pids) {
        profile_gap(profile, "unseen-fork", 1,
                    "forked children of %s left no segment and are not counted; keep the "
                    "segments' directory within their reach, also after a chroot",
                    parent->executable);
        add_row(profile, child);
    }
}

static void judge_silent_exec(struct ais_profile *profile, uint64_t key)
{
    const struct ais_process *row = row_with_key(profile, key);

    if (row && row->state != AIS_KILLED)
        gap_for_silent_exec(profile, row->executable);
}

void children_apply(struct children *children, struct ais_profile *profile,
                    const struct watched_span *span)
{
    size_t count = ais_profile_count(profile, AIS_PROCESSES);
    struct ais_process **rows = children->count ? calloc(count + 1, sizeof(void *)) : NULL;

    if (!rows)
        return;
    for (size_t i = 0; i < count; i++)
        rows[i] = profile_edit(profile, AIS_PROCESSES, (ais_id)i + 1);
    qsort(rows, count, sizeof(void *), rows_by_pid);
    qsort(children->sightings, children->count, sizeof(struct sighting), sightings_by_pid);

    struct ais_process **at = rows, **end = rows + count;
    for (size_t i = 0; i < children->count; i++) {
        const struct sighting *child = &children->sightings[i];

        if (child->of_itself) { /* these sort last */
            judge_silent_exec(profile, child->parent_key);
            continue;
        }
        while (at < end && (uint32_t)(*at)->pid < (uint32_t)child->pid)
            at++;
        struct ais_process *row = match(at, end, child->pid, child);
        /* A child that starts a PID namespace knows itself as 1. */
        struct ais_process *init = row ? NULL : match(rows, end, 1, child);
        if (init && init->parent_key == child->parent_key)
            row = init;
        if (!row && span)
            account_for_unseen(profile, child, span);
        else if (row && child->reaped_ns &&
                 (row->state == AIS_GONE ||
                  (row->state == AIS_EXITED && row->parent_key == child->parent_key)))
            set_end(row, child);
    }
    free(rows);
}
