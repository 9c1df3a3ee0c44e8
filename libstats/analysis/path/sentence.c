#include "analysis/path/sentence.h"

#include <ais-stats/log.h>
#include <ais-stats/words.h>

#include "analysis/children.h"
#include "analysis/paths.h"
#include "profile/builder.h"
#include "symbols/symbolizer.h"

enum {
    COMMAND_COLUMNS = 60,
    COMMAND_BYTES = 4 * COMMAND_COLUMNS,
};

bool part_is_importing(const struct writer *writer, const struct ais_path_part *part)
{
    return site_of(writer, part->sample).importing &&
           (part->cause == AIS_TIME_CPU || part->cause == AIS_TIME_IO ||
            part->cause == AIS_TIME_FAULT || part->cause == AIS_TIME_RUN_QUEUE);
}

static bool is_yielding(const struct ais_path_part *part)
{
    return part->cause == AIS_TIME_THREAD && strcmp(part->object, "sched_yield") == 0;
}

bool part_is_too_brief(const struct writer *writer, const struct ais_path_part *part)
{
    const struct ais_process *process = process_of(writer, part->process);

    return part->cause == AIS_TIME_UNKNOWN && !part->sample && process &&
           process->state == AIS_EXITED &&
           count_difference(process->end_ns, process->start_ns) < BRIEF_PROCESS_NS;
}

static const char *location_words(const struct writer *writer, ais_id location)
{
    struct buffer text = {0};

    location_add_words(&text, writer->profile, location);

    const char *words = profile_text(writer->profile, buffer_text(&text));

    if (!buffer_free(&text))
        profile_out_of_memory(writer->profile);
    return words;
}

static const char *shortened(const struct writer *writer, const char *command)
{
    const char *name = command;
    char text[COMMAND_BYTES];

    for (const char *at = command; *command == '/' && *at && *at != ' '; at++)
        name = *at == '/' ? at + 1 : name;
    ais_printable(text, sizeof(text), name, COMMAND_COLUMNS);
    return profile_format(writer->profile, "`%s`", text);
}

static const char *unknown_words(const struct writer *writer, const struct ais_path_part *part)
{
    if (part->sample && strcmp(part->object, STOPPED_OBJECT) == 0)
        return "stopped by a signal or a debugger";
    if (part->sample)
        return "held up by an unknown cause";
    if (part_is_too_brief(writer, part))
        return "starting and ending, too briefly to be sampled";
    return ais_profile_count(writer->profile, AIS_LOG)
               ? "doing something that was not recorded"
               : "doing something unknown, since the profile has no log of samples";
}

/* "reading /data/a", to follow "is". */
static const char *doing_words(const struct writer *writer, const struct ais_path_part *part)
{
    static const char *const calls[AIS_OP_WAIT + 1] = {
        [AIS_OP_READ] = "reading",    [AIS_OP_WRITE] = "writing",    [AIS_OP_OPEN] = "opening",
        [AIS_OP_CLOSE] = "closing",   [AIS_OP_STAT] = "looking up",  [AIS_OP_SEEK] = "seeking in",
        [AIS_OP_SYNC] = "syncing",    [AIS_OP_LIST] = "listing",     [AIS_OP_RENAME] = "renaming",
        [AIS_OP_UNLINK] = "deleting", [AIS_OP_WAIT] = "waiting for", [AIS_OP_NONE] = "working on",
    };
    const struct ais_sample *sample = sample_of(writer, part->sample);
    const char *object = part->object == part->command ? "" : part->object;
    const char *verb = "waiting for", *otherwise = "an event";

    if (part->idle)
        return "idle, waiting for work";
    if (part_is_importing(writer, part))
        return "importing modules";
    switch (part->cause) {
    case AIS_TIME_CPU:
        return "computing";
    case AIS_TIME_SLEEP:
        return "sleeping";
    case AIS_TIME_RUN_QUEUE:
        return "waiting for a CPU";
    case AIS_TIME_GIL:
        return "waiting for the GIL";
    case AIS_TIME_UNKNOWN:
        return unknown_words(writer, part);
    case AIS_TIME_IO:
        verb = calls[sample->op <= AIS_OP_WAIT ? sample->op : AIS_OP_NONE];
        otherwise = sample->op == AIS_OP_WAIT ? "asynchronous I/O" : "files";
        break;
    case AIS_TIME_FAULT:
        verb = "waiting for pages of";
        otherwise = "a mapped file or swap";
        break;
    case AIS_TIME_CHILD:
        return profile_format(writer->profile, "waiting for %s",
                              strcmp(object, "a child") == 0 || is_child_start(object)
                                  ? object
                                  : shortened(writer, object));
    case AIS_TIME_MPI:
        return profile_format(writer->profile, "waiting for other ranks (%s)", object);
    case AIS_TIME_GPU:
        return profile_format(writer->profile, "waiting for the GPU (%s)", object);
    case AIS_TIME_THREAD:
        verb = is_yielding(part) ? "spinning on" : "waiting on";
        otherwise = "another thread";
        break;
    default:
        otherwise = part->cause == AIS_TIME_LOCK   ? "a lock"
                    : part->cause == AIS_TIME_PEER ? "a peer"
                                                   : otherwise;
    }
    return profile_format(writer->profile, "%s %s", verb, *object ? object : otherwise);
}

/* The function that the line called for most of the group's time, if that tells more. */
static const char *callee_words(const struct writer *writer, const struct group *group)
{
    ais_id callee = site_of(writer, group->lead->sample).callee;
    const struct ais_function *function = ais_profile_row(writer->profile, AIS_FUNCTIONS, callee);
    uint64_t callee_ns = 0, line_ns = 0;

    if (part_is_importing(writer, group->lead))
        return "";
    if (!*library_function_name(writer->profile, callee) ||
        strstr(group->lead->object, function->name) || group->lead->cause == AIS_TIME_SLEEP)
        return "";
    for (ais_id id = ais_profile_count(writer->profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = sample_of(writer, id);
        struct site site = writer->survey->sites[sample->stack];

        line_ns += site.location == group->lead->location ? sample->critical_ns : 0;
        callee_ns += site.location == group->lead->location && site.callee == callee
                         ? sample->critical_ns
                         : 0;
    }
    return callee_ns > line_ns / 2
               ? profile_format(writer->profile, ", which calls %s", function->name)
               : "";
}

static uint64_t time_at(const struct group *group, ais_id location)
{
    uint64_t time_ns = 0;

    for (const struct member *member = group->first; member < group->end; member++)
        time_ns += member->part->location == location ? member->part->time_ns : 0;
    return time_ns;
}

/* One line may use several files or peers, and only the first is named. */
static const char *others_words(const struct group *group)
{
    const struct ais_path_part *lead = group->lead;
    uint64_t others_ns = 0;

    for (const struct member *member = group->first; member < group->end; member++)
        others_ns += member->part->object != lead->object ? member->part->time_ns : 0;
    if (others_ns <= group->time_ns / 5 || !*lead->object || lead->object == lead->command)
        return "";
    return group->first->cause == AIS_TIME_IO     ? " and other files"
           : group->first->cause == AIS_TIME_PEER ? " and other peers"
                                                  : "";
}

/* " in step (train.py:61)", or "" if no place is worth naming. */
static const char *place_words(const struct writer *writer, const struct group *group)
{
    const struct ais_path_part *part = group->lead;
    const struct ais_function *function = location_function(writer->profile, part->location);
    uint64_t time_ns = time_at(group, part->location);
    bool is_alone = time_ns > group->time_ns - group->time_ns / 10;

    if (function && function->kind == AIS_FRAME_MARKER && is_alone)
        return strcmp(function->name, MARKER_LOADING) == 0  ? " to start up"
               : strcmp(function->name, MARKER_KERNEL) == 0 ? " in the kernel"
                                                            : " where no sample was taken";
    if (!function || function->kind == AIS_FRAME_MARKER ||
        (function_is_nameless(function) && part->cause != AIS_TIME_CPU))
        return "";
    if (*part->command && !site_of(writer, part->sample).is_own &&
        (function_is_nameless(function) || time_ns < group->time_ns / 2 ||
         part->cause != AIS_TIME_CPU))
        return "";
    return profile_format(writer->profile, "%s in %s%s",
                          is_alone                       ? ""
                          : time_ns > group->time_ns / 2 ? " in several places, most of all"
                                                         : " in several places, such as",
                          location_words(writer, part->location),
                          is_alone ? callee_words(writer, group) : "");
}

/* Whose time it is: a rank's, a command's or a program's. "" for the launched program's. */
static const char *who_words(const struct writer *writer, const struct group *group)
{
    const struct ais_process *process = process_of(writer, group->lead->process);
    const char *who = group->first->who;

    if (process && process->rank >= 0)
        return profile_format(writer->profile, "rank %d", process->rank);
    if (who == group->lead->command)
        return *who ? shortened(writer, who) : "";
    return profile_format(writer->profile, "%s, as in %s,", who,
                          shortened(writer, group->lead->command));
}

static const char *waker_words(const struct writer *writer, const struct group *group,
                               const struct ais_sample *wait)
{
    const struct ais_process *process = process_of(writer, group->lead->process);
    const struct ais_process *waiting = process_of(writer, wait->process);
    const char *who = who_words(writer, group);
    bool is_worker = process_is_worker(writer->profile, process) &&
                     process->rank == waiting->rank && (process->parent == wait->process || !*who);

    if (process == waiting)
        return process->threads == 1 ? "another process, which is" : "another thread, which is";
    if (is_worker)
        return "a worker process, which is";
    return profile_format(writer->profile, "%s%s which is", *who ? who : "the first process",
                          *who && who[strlen(who) - 1] == ',' ? "" : ",");
}

static const char *sentence_of_wait(const struct writer *writer, const struct group *group,
                                    const char *activity)
{
    const struct ais_path_part *part = group->lead;
    const struct ais_sample *wait = sample_of(writer, part->waiter);
    const char *line = location_words(writer, site_of(writer, part->waiter).location);

    if (part->link == AIS_LINK_HELD)
        return profile_format(writer->profile, "%s waits for %s%s, whose holder is %s", line,
                              wait->cause == AIS_TIME_GIL ? "the " : "", wait->object, activity);
    if (part->link == AIS_LINK_MEANWHILE)
        return profile_format(writer->profile, "%s, while %s waits", activity, line);
    return profile_format(
        writer->profile, "%s %s%s for %s %s", line,
        part->link == AIS_LINK_POLLED ? "polls" : "waits",
        wait->cause == AIS_TIME_MPI ? profile_format(writer->profile, " in %s", wait->object) : "",
        waker_words(writer, group, wait), activity);
}

static bool mostly_timed_out(const struct writer *writer, ais_id sample)
{
    uint64_t other_ns = 0, timed_out_ns = 0;

    for (ais_id id = ais_profile_count(writer->profile, AIS_LOG); id; id--) {
        const struct ais_log_entry *entry = ais_profile_row(writer->profile, AIS_LOG, id);

        if (entry->sample == sample && entry->kind == AIS_LOG_WAIT)
            count_add(entry->waker == entry->tid ? &timed_out_ns : &other_ns, entry->weight);
    }
    return timed_out_ns > other_ns;
}

static const char *remark_words(const struct writer *writer, const struct group *group)
{
    const struct ais_path_part *part = group->lead;

    if (!part->idle && !is_yielding(part) &&
        (part->cause == AIS_TIME_THREAD || part->cause == AIS_TIME_EVENT))
        return mostly_timed_out(writer, part->sample)
                   ? "; the wait timed out"
                   : "; the wait timed out, or its waker is unknown";
    if (part->cause == AIS_TIME_RUN_QUEUE || group->queued_ns < group->time_ns / 5)
        return "";
    return profile_format(writer->profile, "; %s of that is waiting for a CPU",
                          ais_percent(group->queued_ns, group->time_ns).text);
}

const char *sentence_of(const struct writer *writer, const struct group *group)
{
    const struct ais_path_part *part = group->lead;
    const char *who = who_words(writer, group);
    const char *activity =
        profile_format(writer->profile, "%s%s%s%s", doing_words(writer, part), others_words(group),
                       part->idle ? "" : place_words(writer, group), remark_words(writer, group));

    /* That a shell or make waits for its commands goes without saying. */
    if (part->waiter && part->process && !part->idle &&
        group->direct_ns <= (group->time_ns - group->queued_ns) / 2 &&
        (part->link == AIS_LINK_HELD || site_of(writer, part->waiter).is_own))
        return sentence_of_wait(writer, group, activity);
    return *who && !part->idle ? profile_format(writer->profile, "%s is %s", who, activity)
                               : activity;
}
