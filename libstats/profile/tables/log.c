/* The tables of when things happened. */
#include "profile/log.h"

#include <ais-stats/waits.h>

#include "profile/tables/columns.h"
#include "rprof/log.h"

static const struct column entries[] = {
    COLUMN(ais_log_entry, thread, ID, KEY, "Thread", AIS_THREADS, .required = true),
    COLUMN(ais_log_entry, tid, I32, KEY, "Thread id"),
    COLUMN(ais_log_entry, kind, U32, KEY, "Kind of sample", .limit = AIS_LOG_HOLD + 1),
    COLUMN(ais_log_entry, sample, ID, KEY, "Sample", AIS_SAMPLES),
    COLUMN(ais_log_entry, hold, ID, KEY, "Hold", AIS_HOLDS),
    COLUMN(ais_log_entry, end_ns, U64, KEY, "When it was taken, since the epoch"),
    COLUMN(ais_log_entry, length_ns, U64, MAX, "The length of a single call or wait"),
    COLUMN(ais_log_entry, count, U64, SUM, "Samples"),
    COLUMN(ais_log_entry, weight, U64, SUM, "Weight"),
    COLUMN(ais_log_entry, level, U16, MAX, "How long it outlasts thinning",
           .limit = RPROF_LOG_LEVELS),
    COLUMN(ais_log_entry, thinned, BOOL, FLAGS, "It stands for others too"),
    COLUMN(ais_log_entry, partial, BOOL, FLAGS, "It is not the whole of its call or wait"),
    COLUMN(ais_log_entry, waker, I32, LATEST, "The thread that ended the wait"),
    {0},
};

static const struct column channels[] = {
    COLUMN(ais_channel, thread, ID, KEY, "Thread", AIS_THREADS, .required = true),
    COLUMN(ais_channel, object, TEXT, KEY, "The pipe, peer or eventfd"),
    OP_COLUMN(ais_channel),
    COLUMN(ais_channel, calls, U64, SUM, "Calls"),
    {0},
};

static const struct column slowest_calls[] = {
    COLUMN(ais_slow_call, process, ID, KEY, "Process", AIS_PROCESSES, .required = true),
    COLUMN(ais_slow_call, tid, I32, KEY, "Thread id"),
    OP_COLUMN(ais_slow_call),
    CAUSE_COLUMN(ais_slow_call, KEY),
    COLUMN(ais_slow_call, end_ns, U64, KEY, "End, since the epoch", .hidden = true),
    COLUMN(ais_slow_call, file, ID, LATEST, "File", AIS_FILES),
    COLUMN(ais_slow_call, object, TEXT, LATEST, "What was waited for, unless it is a file"),
    COLUMN(ais_slow_call, start_ns, U64, LEAST, "Start, since the epoch"),
    COLUMN(ais_slow_call, time_ns, U64, MAX, "Time in the call"),
    COLUMN(ais_slow_call, stack, ID, LATEST, "Call stack", AIS_FRAMES, .as_places = true),
    {0},
};

const struct schema log_schemas[] = {
    {AIS_LOG, "log", sizeof(struct ais_log_entry), entries, .unlisted = true,
     .seal = log_keep_budget},
    {AIS_SLOWEST_CALLS, "slowest_calls", sizeof(struct ais_slow_call), slowest_calls},
    {AIS_CHANNELS, "channels", sizeof(struct ais_channel), channels, .sparse = true,
     .unlisted = true},
    {0},
};
