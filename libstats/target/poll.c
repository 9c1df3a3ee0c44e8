/* Keeping up with a target: new members, ended ones, and waiting for the end. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/failure.h"
#include "proc/proc.h"
#include "proc/sandbox.h"
#include "target/target.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum {
    BUSY_PAUSE_MS = 10, /* while many processes come and go, lest their segments pile up */
    BUSY_ARRIVALS = 48, /* in one pause; fewer are cheaper to collect together, a little later */
    IDLE_PAUSE_MS = 50,
    MOST_ROUNDS = 1000,
    LARGE_SEGMENT_BYTES = 4 << 20,
    POLL_SHARE = 50, /* checking many idle members takes at most one part in this many */
};

/* The first version of the kernel's struct pidfd_info. */
struct exit_query {
    uint64_t mask;
    uint32_t unused[13];
    int32_t wait_status;
};

#define PIDFD_GET_EXIT _IOWR(0xff, 11, struct exit_query)
#define PIDFD_HAS_EXIT UINT64_C(8)

void target_open_pidfd(struct ais_target *target)
{
    target->pidfd = (int)sandbox_syscall(SYS_pidfd_open, target->root->pid, 0, 0, 0, 0);
    target->pidfd_error = target->pidfd < 0 && errno != ESRCH ? errno : 0;
}

/*
 * What a killed process had no time to publish. The kernel mixes in the children that it reaped,
 * and for the peak also the image that it was forked from.
 */
static void take_last_usage(struct member *member, const struct rusage *last)
{
    struct proc_stat stat;

    if (!proc_stat(member->pid, &stat) || stat.has_reaped)
        return;
    member->usage.voluntary_switches = (uint64_t)last->ru_nvcsw;
    member->usage.involuntary_switches = (uint64_t)last->ru_nivcsw;
    member->usage.storage_read_bytes = (uint64_t)last->ru_inblock * 512;
    member->usage.storage_write_bytes = (uint64_t)last->ru_oublock * 512;
    if ((uint64_t)last->ru_maxrss * 1024 > proc_own_peak_bytes())
        member->usage.peak_resident_bytes = (uint64_t)last->ru_maxrss * 1024;
}

/* Works on the caller's own children, and leaves them to be reaped. */
static bool check_child(struct member *member)
{
    siginfo_t child = {0};
    struct rusage last;

    if (syscall(SYS_waitid, P_PID, member->pid, &child, WEXITED | WNOHANG | WNOWAIT, &last) < 0 ||
        !child.si_pid)
        return false;
    take_last_usage(member, &last);
    member_ends(member,
                child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status);
    return true;
}

void ais_launch_child_ended(struct ais_target *target, int pid)
{
    struct member *member = member_with_pid(target, pid);

    if (!member) {
        target_scan(target);
        member = member_with_pid(target, pid);
    }
    if (member)
        check_child(member);
}

static void check_root(struct ais_target *target)
{
    struct member *root = target->root;
    struct exit_query query = {.mask = PIDFD_HAS_EXIT};

    if (root->state != AIS_RUNNING || (root->pid && check_child(root)))
        return;
    member_check(target, root);
    /* Since Linux 6.15 a pidfd keeps the status of a process that someone else has reaped. */
    if (root->state == AIS_GONE && target->pidfd >= 0 &&
        ioctl(target->pidfd, PIDFD_GET_EXIT, &query) == 0 && (query.mask & PIDFD_HAS_EXIT))
        member_ends(root, query.wait_status);
}

static void fold(struct ais_target *target, struct member *member)
{
    struct segment_file *file = member_latest_file(member);
    size_t slot = target->folds++ % REMEMBERED_ENDS;
    bool summing = target_is_summing(target);

    target_describe(target, member, target->ended, summing ? NULL : &target->children);
    if (summing)
        profile_gap(target->ended, "many-processes", 1,
                    "after the first %u ended processes, those of one program share a row, and "
                    "totals stay exact; raise --max-ended for more rows",
                    target->options.max_ended);
    target->ended_count++;
    target->recent[slot].key = identity_key(&member->identity);
    target->recent[slot].made_ns = file ? segment_header(file->segment)->monotonic_ns : 0;
    member_remove_segments(target, member);
    member_free(target, member);
}

void target_scan(struct ais_target *target)
{
    target->scanned_ns = now_on(CLOCK_REALTIME);
    target->deferred = 0;
    for (struct folder *folder = target->folders; folder; folder = folder->next)
        folder_scan(target, folder);
}

static void check_members(struct ais_target *target)
{
    for (struct member *member = target->members; member; member = member->next) {
        if (member == target->root)
            check_root(target);
        else
            member_check(target, member);
        if (target->names_jit && member->state == AIS_RUNNING && member->pid)
            jit_names_poll(&member->jit, member->pid);
    }
}

/*
 * A snapshot copies all that was folded. So once the target has ended, and only its report is to
 * come, a large segment is left to be decoded straight into that.
 */
static bool is_to_fold(const struct ais_target *target, const struct member *member)
{
    const struct segment_file *file = member_latest_file(member);
    bool over = target->root && target->root->state != AIS_RUNNING && !target->options.wait_all;

    return member->state != AIS_RUNNING && member != target->root &&
           !(over && file && !target->deferred &&
             segment_header(file->segment)->used_bytes >= LARGE_SEGMENT_BYTES);
}

static void fold_ended(struct ais_target *target)
{
    struct member **link = &target->members;

    while (*link) {
        struct member *member = *link;

        if (!is_to_fold(target, member)) {
            link = &member->next;
        } else {
            *link = member->next;
            fold(target, member);
        }
    }
    target->last = link;
}

/* Returns whether a newcomer has ended without saying so. */
static bool take_in(struct ais_target *target)
{
    struct member **newcomers = target->last;
    bool ended_abruptly = false;

    target_scan(target);
    if (!target->deferred)
        target_walk(target);
    for (struct member *member = *newcomers; member; member = member->next) {
        member_check(target, member);
        ended_abruptly |= member->state != AIS_RUNNING && member->unlocked_since_ns;
    }
    return ended_abruptly;
}

/* Returns whether another round would find more. */
static bool take_in_and_fold(struct ais_target *target)
{
    uint64_t folds = target->folds;

    /* One that ended without saying so may have made a second segment since the scan. */
    if (take_in(target))
        take_in(target);
    for (struct member *member = target->members; member; member = member->next) {
        if (member->state != AIS_RUNNING && !member->orphans_met && !target->deferred) {
            member->orphans_met = true;
            target_meet_orphans(target, member);
        }
    }
    tree_memory_poll(target);
    fold_ended(target);
    return target->deferred && target->folds != folds;
}

static void choose_pause(struct ais_target *target, uint64_t arrivals, uint64_t cost_ns)
{
    uint64_t longest = arrivals ? 0 : cost_ns * POLL_SHARE / MILLISECOND;

    longest = longest < IDLE_PAUSE_MS ? IDLE_PAUSE_MS : longest;
    target->pause_ms = (arrivals >= BUSY_ARRIVALS ? 0 : target->pause_ms) + BUSY_PAUSE_MS;
    if (target->pause_ms > longest)
        target->pause_ms = (unsigned)longest;
}

bool target_refresh(struct ais_target *target)
{
    uint64_t arrivals = target->arrivals, cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

    /* A scan after a member's end finds every segment that it, and those it waited for, made. */
    check_members(target);
    cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    bool root_ended = target->root && target->root->state != AIS_RUNNING;
    bool alone = root_ended;
    for (struct member *member = target->members; member; member = member->next)
        alone = alone && member->state != AIS_RUNNING;
    if (alone && target->options.wait_all)
        target->next_walk_ns = 0;
    for (int round = 0; round < MOST_ROUNDS && take_in_and_fold(target); round++)
        continue;

    choose_pause(target, target->arrivals - arrivals, cpu_ns);
    target->polls++;
    return target->options.wait_all ? alone && target->arrivals == arrivals : root_ended;
}

/* Asks the agents for the segments of descendants that end between two scans. */
static void announce(struct ais_target *target)
{
    if (target->run_id || target->options.no_children)
        return;
    for (struct folder *folder = target->folders; folder; folder = folder->next) {
        if (folder->presence.name[0])
            continue;
        int error = presence_watch(&folder->presence, folder_fd(folder), target->user);
        if (!error && !target->announced_ns)
            target->announced_ns = now_on(CLOCK_REALTIME);
        if (error && target->root && target->root->files)
            profile_gap(target->ended, "brief-children", 1,
                        "children that live under %d ms may be missed, as %s/%s cannot be locked; "
                        "launch the program under ais-stats to count them all",
                        IDLE_PAUSE_MS, folder->path, folder->presence.name);
    }
}

bool target_poll(struct ais_target *target)
{
    if (!target->root || target->root->state == AIS_RUNNING || target->options.wait_all)
        announce(target);
    return target_refresh(target);
}

bool ais_target_poll(struct ais_target *target)
{
    bool has_ended = target_poll(target);

    target_look(target);
    return has_ended;
}

enum ais_status ais_target_wait_or(struct ais_target *target, int fd, int timeout_ms)
{
    uint64_t deadline = now_on(CLOCK_MONOTONIC) + (uint64_t)timeout_ms * MILLISECOND;

    target->waited = true;
    while (!ais_target_poll(target)) {
        uint64_t now = now_on(CLOCK_MONOTONIC);
        bool root_runs = target->root && target->root->state == AIS_RUNNING;
        struct pollfd events[] = {
            {.fd = fd, .events = POLLIN},
            {.fd = root_runs ? target->pidfd : -1, .events = POLLIN},
        };
        uint64_t pause = root_runs && target->pidfd < 0 ? BUSY_PAUSE_MS : target->pause_ms;

        if (timeout_ms >= 0 && now >= deadline)
            return fail(AIS_TIMED_OUT, "the target is still running");
        if (timeout_ms >= 0 && deadline - now < pause * MILLISECOND)
            pause = (deadline - now + MILLISECOND - 1) / MILLISECOND;
        if (target_pause(target, events, 2, now + pause * MILLISECOND) > 0 && events[0].revents)
            return fail(AIS_TIMED_OUT, "the target is still running");
        /* Without /proc, only the pidfd tells a zombie from a running process. */
        if (root_runs && events[1].revents && !proc_is_usable() && !target->run_id)
            target->root->state = AIS_GONE;
    }
    return AIS_OK;
}

enum ais_status ais_target_wait(struct ais_target *target, int timeout_ms)
{
    return ais_target_wait_or(target, -1, timeout_ms);
}
