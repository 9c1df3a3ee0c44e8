/* The critical path in a few groups: one for each line of the user's, or for each command. */
#include <stdlib.h>

#include "analysis/path/sentence.h"
#include "analysis/paths.h"
#include "base/array.h"
#include "profile/builder.h"
#include "symbols/symbolizer.h"

enum {
    QUEUED_TO_COMPUTING = 20,
    SHORTEST_RUN_NS = 10 * 1000 * 1000, /* with less, shares are noise */
    MOST_LINES = 8,
    LEAST_PERCENT = 2,
    NOTABLE_PERCENT = 5, /* lesser commands are told by program, and lesser lines by cause */
};

static int by_group(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return strcmp(a->who, b->who)
               ?: compare_numbers(a->idle, b->idle)
                      ?: compare_numbers(a->location, b->location)
                             ?: compare_numbers(a->cause, b->cause);
}

static int longest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;

    return compare_numbers(b->time_ns, a->time_ns) ?: by_group(a->first, b->first);
}

static struct member member_of(const struct writer *writer, const struct ais_path_part *part)
{
    bool has_line = !*part->command || site_of(writer, part->sample).is_own;

    if (part->idle)
        return (struct member){part, "", .idle = true};
    if (part_is_importing(writer, part))
        return (struct member){part, part->command, .cause = AIS_TIME_NONE};
    if (*part->command && part_is_too_brief(writer, part))
        return (struct member){part, part->command, .cause = AIS_TIME_CPU};
    return (struct member){part, part->command, has_line ? part->location : 0,
                           part->cause == AIS_TIME_RUN_QUEUE ? AIS_TIME_CPU : part->cause};
}

static void count_brief_commands_by_program(const struct writer *writer, struct member *members,
                                            size_t count)
{
    uint64_t least_ns = writer->whole_ns / 100 * NOTABLE_PERCENT;

    qsort(members, count, sizeof(*members), by_group);
    for (struct member *first = members, *end; first < members + count; first = end) {
        uint64_t time_ns = 0;

        for (end = first; end < members + count && end->who == first->who; end++)
            time_ns += end->part->time_ns;
        for (struct member *member = first; time_ns < least_ns && member < end; member++) {
            const struct ais_process *process = process_of(writer, member->part->process);

            if (*member->who && *process->executable)
                member->who = base_name(process->executable);
        }
    }
}

/* The run queue is told as a part of the computing, unless it is nearly all there is. */
static uint64_t claim_to_lead(const struct ais_path_part *part)
{
    return part->cause == AIS_TIME_RUN_QUEUE ? part->time_ns / QUEUED_TO_COMPUTING : part->time_ns;
}

static size_t make_groups(struct member *members, size_t count, struct group *groups)
{
    struct group *group = NULL;

    qsort(members, count, sizeof(*members), by_group);
    for (const struct member *member = members; member < members + count; member++) {
        if (!group || by_group(member, group->first)) {
            group = group ? group + 1 : groups;
            *group = (struct group){member, .lead = member->part};
        }
        group->end = member + 1;
        group->time_ns += member->part->time_ns;
        group->queued_ns += member->part->cause == AIS_TIME_RUN_QUEUE ? member->part->time_ns : 0;
        group->direct_ns += member->part->link || member->part->cause == AIS_TIME_RUN_QUEUE
                                ? 0
                                : member->part->time_ns;
        if (claim_to_lead(member->part) > claim_to_lead(group->lead))
            group->lead = member->part;
    }
    return group ? (size_t)(group - groups) + 1 : 0;
}

static uint64_t active_time(const struct group *groups, size_t count)
{
    uint64_t active_ns = 0;

    for (size_t i = 0; i < count; i++)
        active_ns += groups[i].lead->idle || !groups[i].lead->sample ? 0 : groups[i].time_ns;
    return active_ns;
}

/* Work that is spread over many lines may outweigh any one of them. */
static size_t make_groups_of_lesser_lines(struct member *members, size_t count,
                                          struct group *groups)
{
    size_t group_count = make_groups(members, count, groups);
    uint64_t least_ns = active_time(groups, group_count) / 100 * NOTABLE_PERCENT;

    for (const struct group *group = groups; group < groups + group_count; group++) {
        for (const struct member *member = group->first;
             group->time_ns < least_ns && member < group->end; member++)
            members[member - members].location = 0;
    }
    return make_groups(members, count, groups);
}

/* Where time is spread thinly, or mostly idle, the largest parts are still worth telling. */
static void write_groups(const struct writer *writer, struct group *groups, size_t count)
{
    uint64_t active_ns = active_time(groups, count);

    qsort(groups, count, sizeof(*groups), longest_first);
    for (const struct group *group = groups; group < groups + count && group < groups + MOST_LINES;
         group++) {
        if (group->time_ns > active_ns / 100 * LEAST_PERCENT || group == groups)
            profile_add(writer->profile, AIS_VERDICT,
                        &(struct ais_verdict_line){sentence_of(writer, group), group->time_ns,
                                                   writer->whole_ns, group->lead->idle});
    }
}

/* A process that is attached to from outside may have lived for long before. */
static uint64_t watched_time(const struct survey *survey)
{
    const struct ais_totals *totals = ais_profile_totals(survey->profile);

    return totals->watched_ns < totals->elapsed_ns / 10 * 9 ? totals->watched_ns
                                                            : totals->elapsed_ns;
}

static size_t list_members(const struct writer *writer, struct member *members)
{
    const struct ais_profile *profile = writer->profile;
    bool is_all_watched = writer->whole_ns == ais_profile_totals(profile)->elapsed_ns;
    size_t count = 0;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_CRITICAL_PATH); id++) {
        const struct ais_path_part *part = ais_profile_row(profile, AIS_CRITICAL_PATH, id);
        const struct ais_function *function = location_function(profile, part->location);

        if (is_all_watched ||
            (part->sample && !(function && strcmp(function->name, MARKER_UNSAMPLED) == 0)))
            members[count++] = member_of(writer, part);
    }
    return count;
}

bool path_write_verdict(struct ais_profile *profile, const struct survey *survey)
{
    const struct writer writer = {profile, survey, watched_time(survey)};
    size_t most = (size_t)ais_profile_count(profile, AIS_CRITICAL_PATH) + 1;
    struct member *members = calloc(most, sizeof(*members));
    struct group *groups = calloc(most, sizeof(*groups));
    bool has_room = members && groups;

    if (has_room && writer.whole_ns >= SHORTEST_RUN_NS) {
        size_t count = list_members(&writer, members);

        count_brief_commands_by_program(&writer, members, count);
        write_groups(&writer, groups, make_groups_of_lesser_lines(members, count, groups));
    }
    free(members);
    free(groups);
    return has_room;
}
