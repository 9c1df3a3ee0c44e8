#include "target/member.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clocks.h"
#include "decode/parts.h"
#include "outside/outside.h"
#include "proc/proc.h"
#include "target/obstacles.h"
#include "target/segment_files.h"
#include "target/target.h"

/* How long an exec may take to start the next agent, when we cannot see the process itself. */
#define UNSEEN_EXEC_TIME (2 * SECOND)

struct member *member_add(struct ais_target *target, const struct rprof_identity *identity, int pid)
{
    struct member *member = calloc(1, sizeof(*member));

    if (!member)
        return NULL;
    *member = (struct member){
        .identity = *identity,
        .pid = pid,
        .mount_ns = namespace_acquire(&target->mount_ns, pid),
        .seen_running = target->run_id != 0,
        .state = AIS_RUNNING,
        .exit_code = -1,
        .signal = -1,
    };
    memset(&member->usage, 0xff, sizeof(member->usage)); /* AIS_UNKNOWN throughout */
    *target->last = member;
    target->last = &member->next;
    target->arrivals++;
    return member;
}

struct member *member_find(struct ais_target *target, const struct rprof_identity *identity)
{
    struct member *member = target->members;

    while (member && !identity_matches(&member->identity, identity))
        member = member->next;
    return member;
}

struct member *member_with_pid(struct ais_target *target, int pid)
{
    struct member *member = target->members;

    while (member && (member->pid != pid || member->state != AIS_RUNNING))
        member = member->next;
    return member;
}

static void close_outside(struct member *member)
{
    if (member->outside)
        outside_close(member->outside);
    member->outside = NULL;
}

static void insert_source(struct member *member, struct segment *segment, struct folder *folder,
                          const char *name)
{
    uint64_t made_ns = segment_header(segment)->monotonic_ns;
    struct segment_file **link = &member->files;

    while (*link && segment_header((*link)->segment)->monotonic_ns < made_ns)
        link = &(*link)->next;
    bool known = *link && segment_header((*link)->segment)->monotonic_ns == made_ns;
    struct segment_file *file = known ? NULL : malloc(sizeof(*file));
    if (!file) {
        segment_close(segment);
        return;
    }
    *file = (struct segment_file){.next = *link, .segment = segment, .folder = folder};
    snprintf(file->name, sizeof(file->name), "%s", name);
    *link = file;
    close_outside(member); /* its agent may have come and gone since the last look */
}

void member_adopt(struct ais_target *target, struct segment *segment, struct folder *folder,
                  const char *name)
{
    const struct rprof_header *header = segment_header(segment);
    struct member *member = member_find(target, &header->owner);
    int pid;

    if (!member && !target_has_folded(target, header)) {
        segment_owner_is_dead(segment, &pid);
        member = member_add(target, &header->owner, pid);
    }
    if (!member) {
        segment_close(segment);
        return;
    }
    member->identity = header->owner;
    if (target->root && header->owner.pid_namespace != target->root->identity.pid_namespace)
        target->spans_namespaces = true;
    member->parent_key = identity_key(&header->parent);
    insert_source(member, segment, folder, name);
}

struct segment_file *member_latest_file(const struct member *member)
{
    struct segment_file *file = member->files;

    while (file && file->next)
        file = file->next;
    return file;
}

/* Of a zombie's command, the kernel keeps only the program's name. */
static void read_short_name(struct member *member)
{
    char name[64];

    if (proc_read(member->pid, "comm", name, sizeof(name)) <= 0)
        return;
    free(member->command);
    free(member->executable);
    member->command = strndup(name, strcspn(name, "\n"));
    member->executable = strndup(name, strcspn(name, "\n"));
}

/* Returns their length. A program that has changed its title pads it with NULs. */
static ssize_t read_arguments(struct member *member, char text[static PATH_MAX])
{
    uint64_t now = now_on(CLOCK_REALTIME);
    ssize_t whole = proc_read(member->pid, "cmdline", text, PATH_MAX), length = whole;

    while (length > 1 && !text[length - 1] && !text[length - 2])
        length--;

    char *joined = length > 0 ? calloc(1, (size_t)length + 1) : NULL;

    if (!joined)
        return length;
    for (ssize_t i = 0; i < length; i++)
        joined[i] = (char)(text[i] ? text[i] : ' ');
    for (ssize_t end = length; end && joined[end - 1] == ' ';)
        joined[--end] = '\0';
    free(member->arguments);
    member->arguments = joined;
    member->arguments_ns = now;
    member->arguments_padded = whole - length > 1;
    return length;
}

static void read_names(struct member *member, const struct proc_stat *stat,
                       char text[static PATH_MAX], ssize_t length)
{
    char link[32];

    if (stat->zombie && (!member->command || (member->has_parents_names && !stat->only_forked)))
        read_short_name(member);
    if (length <= 0)
        return;
    if (!member->command || member->has_parents_names)
        member->rank = proc_rank(member->pid);
    member->has_parents_names = stat->only_forked;
    free(member->command);
    member->command = quote_command(text, (size_t)length);
    snprintf(link, sizeof(link), "/proc/%d/exe", member->pid);
    length = readlink(link, text, PATH_MAX);
    if (length > 0) {
        free(member->executable);
        member->executable = strndup(text, (size_t)length);
    }
}

void member_observe(struct member *member)
{
    struct proc_stat stat;

    if (member->state != AIS_RUNNING || !member->pid || !proc_stat(member->pid, &stat) ||
        !proc_stat_is_of(&stat, &member->identity))
        return;
    proc_usage(member->pid, &stat, &member->usage);
    node_memory_poll(&member->memory, member->pid);
    member->ppid = stat.ppid;
    if (stat.threads > member->threads)
        member->threads = stat.threads;
    if (!member->start_ns)
        member->start_ns = now_on(CLOCK_REALTIME) - proc_age_ns(&stat);

    char text[PATH_MAX];
    ssize_t length = read_arguments(member, text);

    if (member->outside || !member->files)
        read_names(member, &stat, text, length);
    if (member->outside)
        outside_poll(member->outside);
}

void member_look_from_outside(const struct ais_target *target, struct member *member)
{
    if (!member->outside && member->pid && proc_is_usable())
        member->outside = outside_open(member->pid, target->symbolizer);
    member_observe(member);
}

void member_ends(struct member *member, int wait_status)
{
    member_observe(member);
    member->state = WIFSIGNALED(wait_status) ? AIS_KILLED : AIS_EXITED;
    member->exit_code = WIFSIGNALED(wait_status) ? -1 : WEXITSTATUS(wait_status);
    member->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : -1;
    member->end_ns = now_on(CLOCK_REALTIME);
}

static void check_agentless(const struct ais_target *target, struct member *member, uint32_t state)
{
    uint64_t now = now_on(CLOCK_MONOTONIC);
    bool lives = member->pid && proc_find(&member->identity) == member->pid;
    struct proc_stat stat;

    if (!member->unlocked_since_ns)
        member->unlocked_since_ns = now;
    uint64_t unlocked_ns = now - member->unlocked_since_ns;
    bool out_of_sight = !member->pid && member->seen_running &&
                        member->identity.pid_namespace != proc_self()->pid_namespace;
    if (out_of_sight && state == RPROF_EXECUTING && unlocked_ns < UNSEEN_EXEC_TIME)
        return;
    if (!lives) {
        member->state = AIS_GONE;
        member->end_ns = member->seen_running ? now_on(CLOCK_REALTIME) : 0;
    } else if (proc_stat(member->pid, &stat) && stat.zombie) {
        member_ends(member, stat.wait_status);
        if (!member->seen_running)
            member->end_ns = 0;
        if (!proc_namespace(member->pid, "pid")) { /* then the status was withheld too */
            member->state = AIS_GONE;
            member->exit_code = -1;
        }
    } else {
        member->seen_running = true;
        if (state != RPROF_EXITED &&
            (member->outside || unlocked_ns >= AGENT_START_TIME || process_obstacle(member->pid)))
            member_look_from_outside(target, member);
    }
}

/* An idle agent publishes nothing. */
static void look_now_and_then(struct ais_target *target, struct member *member)
{
    uint64_t now = now_on(CLOCK_REALTIME);

    node_memory_poll(&member->memory, member->pid);
    lookout_poll(&member->lookout, member->pid, member_latest_file(member)->segment,
                 target->symbolizer, &target->last_files_turn_ns);
    if (usage_history_is_due(&member->history, now)) {
        member_observe(member);
        if (member->usage.user_ns != AIS_UNKNOWN)
            usage_history_add(&member->history, now, &member->usage);
    }
}

void member_check(struct ais_target *target, struct member *member)
{
    struct segment_file *file = member_latest_file(member);

    if (member->state != AIS_RUNNING)
        return;
    if (file && segment_is_locked(file->segment)) {
        if (member->pid)
            look_now_and_then(target, member);
        member->seen_running = true;
        member->unlocked_since_ns = 0;
        close_outside(member);
        return;
    }
    uint32_t state = file ? segment_state(file->segment) : 0;
    if (state == RPROF_EXITED)
        close_outside(member);
    /* The target's own process is followed to its very end, for its status and its last counts. */
    if (state == RPROF_EXITED && member != target->root && segment_is_final(file->segment))
        member->state = AIS_GONE;
    else
        check_agentless(target, member, state);
}

void member_remove_segments(struct ais_target *target, struct member *member)
{
    if (!target->run_id || target->options.keep)
        return;
    for (struct segment_file *file = member->files; file; file = file->next)
        folder_collect(target, file->folder, file->segment, file->name);
}

void member_free(struct ais_target *target, struct member *member)
{
    for (struct segment_file *file = member->files, *next; file; file = next) {
        next = file->next;
        segment_close(file->segment);
        free(file);
    }
    close_outside(member);
    namespace_release(&target->mount_ns, member->mount_ns);
    memory_watch_free(&target->memory, &member->watch);
    usage_history_free(&member->history);
    jit_names_hang_up(&member->jit);
    lookout_free(&member->lookout);
    free(member->command);
    free(member->executable);
    free(member->arguments);
    free(member);
}
