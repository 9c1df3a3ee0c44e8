/* The tables of what threads wait for. */
#include "profile/tables/columns.h"

#include <ais-stats/waits.h>

#include "profile/blocked.h"
#include "profile/causes.h"

static const struct column waits[] = {
    CAUSE_COLUMN(ais_wait, KEY),
    COLUMN(ais_wait, object, TEXT, KEY, "What was waited for"),
    COLUMN(ais_wait, location, ID, KEY, "The line that waited", AIS_LOCATIONS),
    COLUMN(ais_wait, estimated, BOOL, FLAGS, "No wrapper timed some of it"),
    COLUMN(ais_wait, time_ns, U64, SUM, "Time waited, summed over threads"),
    COLUMN(ais_wait, blamed_ns, U64, SUM, "The part of it that was not idleness"),
    {0},
};

static const struct column blocked[] = {
    COLUMN(ais_blocked, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_blocked, tid, I32, KEY, "Thread id"),
    CAUSE_COLUMN(ais_blocked, LATEST),
    COLUMN(ais_blocked, object, TEXT, LATEST, "What it waits for"),
    COLUMN(ais_blocked, holder_tid, I32, LATEST, "The thread that holds that"),
    COLUMN(ais_blocked, elapsed_ns, U64, MAX, "Time since the wait began"),
    COLUMN(ais_blocked, stack, ID, LATEST, "Call stack", AIS_FRAMES, .as_places = true),
    COLUMN(ais_blocked, name, TEXT, LATEST, "The thread's name"),
    COLUMN(ais_blocked, state, U32, LATEST, "State", .value_name = ais_thread_state_name,
           .limit = AIS_THREAD_STOPPED + 1),
    COLUMN(ais_blocked, holder_pid, I32, LATEST, "The holder's process"),
    COLUMN(ais_blocked, estimated, BOOL, LATEST, "No wrapper saw the wait"),
    COLUMN(ais_blocked, estimated_stack, BOOL, LATEST, "A caller was found by searching"),
    COLUMN(ais_blocked, inspected, BOOL, LATEST, "The wait was checked from outside"),
    COLUMN(ais_blocked, stuck, BOOL, LATEST, "Only the holder can end the wait"),
    {0},
};

static const struct column thread_causes[] = {
    COLUMN(ais_thread_cause, thread, ID, KEY, "Thread", AIS_THREADS, .required = true),
    CAUSE_COLUMN(ais_thread_cause, KEY),
    COLUMN(ais_thread_cause, estimated, BOOL, KEY, "No wrapper timed it"),
    COLUMN(ais_thread_cause, recorded_ns, U64, SUM, "Time, overlaps and all", .hidden = true),
    COLUMN(ais_thread_cause, time_ns, U64, DERIVED, "Time"),
    {0},
};

static const struct column holds[] = {
    COLUMN(ais_hold, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_hold, object, TEXT, KEY, "The lock"),
    CAUSE_COLUMN(ais_hold, KEY),
    COLUMN(ais_hold, stack, ID, KEY, "The holder's call stack", AIS_FRAMES),
    COLUMN(ais_hold, location, ID, DERIVED, "The line that held it", AIS_LOCATIONS),
    COLUMN(ais_hold, time_ns, U64, SUM, "Time that others waited meanwhile, summed over them"),
    {0},
};

static const char *link_name(unsigned link)
{
    static const char *const names[] = {"none", "waited", "polled", "held", "meanwhile"};

    return link <= AIS_LINK_MEANWHILE ? names[link] : NULL;
}

static const struct column critical_path[] = {
    CAUSE_COLUMN(ais_path_part, KEY),
    COLUMN(ais_path_part, object, TEXT, KEY, "The file, folder, peer, lock or command"),
    COLUMN(ais_path_part, location, ID, KEY, "The line that is to blame", AIS_LOCATIONS),
    COLUMN(ais_path_part, command, TEXT, KEY, "The command, unless it is the launched one"),
    COLUMN(ais_path_part, time_ns, U64, SUM, "Elapsed time"),
    COLUMN(ais_path_part, idle, BOOL, KEY, "A wait for more work"),
    COLUMN(ais_path_part, process, ID, LATEST, "The process with most of it", AIS_PROCESSES),
    COLUMN(ais_path_part, sample, ID, LATEST, "The sample with most of it", AIS_SAMPLES,
           .hidden = true),
    COLUMN(ais_path_part, link, U32, LATEST, "How the path came here", .value_name = link_name),
    COLUMN(ais_path_part, waiter, ID, LATEST, "The wait that led here", AIS_SAMPLES,
           .hidden = true),
    COLUMN(ais_path_part, waiter_stack, ID, LATEST, "The stack of the wait that led here",
           AIS_FRAMES, .as_places = true),
    {0},
};

static const struct column verdict[] = {
    COLUMN(ais_verdict_line, text, TEXT, KEY, "Where the time went"),
    COLUMN(ais_verdict_line, time_ns, U64, SUM, "Elapsed time"),
    COLUMN(ais_verdict_line, whole_ns, U64, MAX, "The elapsed time that was watched"),
    COLUMN(ais_verdict_line, idle, BOOL, FLAGS, "A wait for more work"),
    {0},
};

const struct schema wait_schemas[] = {
    {AIS_WAITS, "waits", sizeof(struct ais_wait), waits, .derived = always_derived},
    {AIS_BLOCKED, "blocked", sizeof(struct ais_blocked), blocked, .seal = blocked_seal},
    {AIS_THREAD_CAUSES, "thread_causes", sizeof(struct ais_thread_cause), thread_causes, "thread",
     .sparse = true, .seal = causes_seal, .derived = cause_is_derived},
    {AIS_CRITICAL_PATH, "critical_path", sizeof(struct ais_path_part), critical_path,
     .derived = always_derived},
    {AIS_VERDICT, "verdict", sizeof(struct ais_verdict_line), verdict, .derived = always_derived},
    {AIS_HOLDS, "holds", sizeof(struct ais_hold), holds, .sparse = true},
    {0},
};
