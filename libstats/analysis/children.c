#include "analysis/children.h"

#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>

#include "analysis/paths.h"
#include "base/array.h"
#include "profile/builder.h"
#include "rprof/waits.h"

static int by_parent_and_pid(const void *left, const void *right)
{
    const struct ais_process *a = *(const struct ais_process *const *)left;
    const struct ais_process *b = *(const struct ais_process *const *)right;

    return a->parent != b->parent ? compare_numbers(a->parent, b->parent)
                                  : compare_numbers((uint32_t)a->pid, (uint32_t)b->pid);
}

bool is_child_start(const char *object)
{
    return strcmp(object, RPROF_CHILD_START_OBJECT) == 0;
}

struct children children_open(struct ais_profile *profile)
{
    size_t count = ais_profile_count(profile, AIS_PROCESSES);
    const struct ais_process **sorted = calloc(count + 1, sizeof(const struct ais_process *));

    if (!sorted) {
        profile_out_of_memory(profile);
        return (struct children){profile};
    }
    for (size_t i = 0; i < count; i++)
        sorted[i] = ais_profile_row(profile, AIS_PROCESSES, (ais_id)i + 1);
    qsort(sorted, count, sizeof(const struct ais_process *), by_parent_and_pid);
    return (struct children){profile, sorted, count};
}

void children_close(struct children *children)
{
    free(children->sorted);
}

const char *children_command(const struct children *children, ais_id parent, const char *object,
                             const char *otherwise)
{
    static const char sort[] = "process ";

    if (is_child_start(object))
        return object;
    if (!children->count || !starts_with(object, sort))
        return otherwise;

    const struct ais_process *key = &(struct ais_process){
        .parent = parent, .pid = (int32_t)strtol(object + strlen(sort), NULL, 10)};
    const struct ais_process **child =
        bsearch(&key, children->sorted, children->count, sizeof(const struct ais_process *),
                by_parent_and_pid);

    return child && *(*child)->command ? (*child)->command : otherwise;
}

/* A wait for any child is for the only one that runs. NULL if there is no such child. */
static const char *only_running(const struct children *children, ais_id parent)
{
    size_t low = 0, high = children->count, running = 0;
    const char *command = NULL;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (children->sorted[middle]->parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < children->count && children->sorted[low]->parent == parent; low++) {
        if (children->sorted[low]->state == AIS_RUNNING) {
            command = children->sorted[low]->command;
            running++;
        }
    }
    return running == 1 ? command : NULL;
}

void children_name_blocked(const struct children *children)
{
    for (ais_id id = ais_profile_count(children->profile, AIS_BLOCKED); id; id--) {
        struct ais_blocked *row = profile_edit(children->profile, AIS_BLOCKED, id);

        if (row->cause != AIS_TIME_CHILD)
            continue;

        const char *command = *row->object
                                  ? children_command(children, row->process, row->object, NULL)
                                  : only_running(children, row->process);

        if (command)
            row->object = command;
    }
}
