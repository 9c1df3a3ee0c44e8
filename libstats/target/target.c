#include "target/target.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/sized.h"
#include "symbols/symbolizer.h"
#include "target/segment_files.h"

enum ais_status target_new(const struct ais_target_options *options, struct ais_target **result)
{
    struct ais_target_options taken;

    if (!result)
        return fail(AIS_INVALID_ARGUMENT, "a target needs a place to go");
    enum ais_status status =
        sized_take_options(&taken, sizeof(taken), options, "ais_target_options");
    if (status != AIS_OK)
        return status;
    struct ais_target *target = *result = calloc(1, sizeof(*target));
    if (!target)
        return fail(AIS_NO_MEMORY, "out of memory");
    target->options = taken;
    if (!target->options.max_ended)
        target->options.max_ended = DEFAULT_MAX_ENDED;
    target->options.directory = strdup(segment_directory(target->options.directory));
    target->user = geteuid();
    target->last = &target->members;
    target->pidfd = -1;
    target->descriptor_limit = sysconf(_SC_OPEN_MAX);
    target->run.rank = -1;
    target->attached_ns = now_on(CLOCK_REALTIME);
    gethostname(target->host, sizeof(target->host) - 1);
    tree_memory_init(&target->memory);
    namespace_init_own(&target->mount_ns);
    target->ended = profile_new();
    if (!target->options.no_stacks)
        target->symbolizer = symbolizer_new(target->options.debuginfod);
    if (target->options.directory && target->ended &&
        (target->symbolizer || target->options.no_stacks))
        return AIS_OK;
    ais_target_close(target);
    *result = NULL;
    return fail(AIS_NO_MEMORY, "out of memory");
}

void ais_target_close(struct ais_target *target)
{
    if (!target)
        return;
    for (struct member *member = target->members, *next; member; member = next) {
        next = member->next;
        if (member->state != AIS_RUNNING)
            member_remove_segments(target, member);
        member_free(target, member);
    }
    while (target->folders)
        target->folders = folder_close(target, target->folders);
    if (target->pidfd >= 0)
        close(target->pidfd);
    for (char **setting = target->environment; *setting; setting++)
        free(*setting);
    if (target->symbolizer)
        symbolizer_free(target->symbolizer);
    children_free(&target->children);
    free(target->memory.suspects);
    mounts_free(target->mount_ns.mounts);
    ais_profile_free(target->ended);
    free((char *)target->options.directory);
    free(target->program);
    free(target);
}

bool target_knows(const struct ais_target *target, uint64_t key)
{
    for (const struct member *member = target->members; member; member = member->next)
        if (identity_key(&member->identity) == key)
            return true;
    for (size_t i = 0; i < REMEMBERED_ENDS && target->recent[i].key; i++)
        if (target->recent[i].key == key)
            return true;
    return false;
}

bool target_has_folded(const struct ais_target *target, const struct rprof_header *header)
{
    uint64_t key = identity_key(&header->owner);

    for (size_t i = 0; i < REMEMBERED_ENDS && target->recent[i].key; i++)
        if (target->recent[i].key == key && target->recent[i].made_ns == header->monotonic_ns)
            return true;
    return false;
}

size_t ais_target_running(const struct ais_target *target)
{
    size_t count = 0;

    for (const struct member *member = target->members; member; member = member->next)
        count += member->state == AIS_RUNNING;
    return count;
}

size_t ais_target_outsiders(const struct ais_target *target)
{
    size_t count = 0;

    for (const struct member *member = target->members; member; member = member->next)
        count += member->state == AIS_RUNNING && member->outside;
    return count;
}

void ais_target_visit(struct ais_target *target, ais_process_visitor *visit, void *context)
{
    for (struct member *member = target->members; member; member = member->next)
        if (member->state == AIS_RUNNING && member->pid && member->files)
            visit(member->pid, context);
}
