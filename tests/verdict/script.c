#include "script.h"

#include <string.h>

#include <ais-stats/peers.h>

#include "../unit.h"
#include "analysis/seal.h"
#include "profile/samples.h"

#define START_NS (UINT64_C(1700000000000) * MS)

struct ais_profile *script;
static int32_t latest_tid;

int script_begin(void **state)
{
    (void)state;
    latest_tid = 100;
    script = profile_new();
    return script ? 0 : -1;
}

int script_end(void **state)
{
    (void)state;
    ais_profile_free(script);
    return 0;
}

static uint64_t instant(unsigned ms)
{
    return START_NS + ms * MS;
}

struct ais_process *process_row(struct actor actor)
{
    return profile_edit(script, AIS_PROCESSES, actor.process);
}

struct actor thread(struct actor sibling, unsigned from, unsigned to)
{
    int32_t tid = ++latest_tid;
    struct ais_thread row = {
        sibling.process, tid, tid, .threads = 1, .start_ns = instant(from), .end_ns = instant(to)};

    process_row(sibling)->threads++;
    return (struct actor){sibling.process, profile_add(script, AIS_THREADS, &row), row.tid};
}

struct actor process(struct actor parent, const char *command, unsigned from, unsigned to)
{
    int32_t pid = latest_tid + 1;
    struct ais_run run = {pid, .rank = -1, .start_ns = instant(from), .end_ns = instant(to)};
    struct ais_process row = {
        .key = pid,
        .parent_key = parent.process ? process_row(parent)->key : 0,
        .run = parent.process ? process_row(parent)->run : profile_add(script, AIS_RUNS, &run),
        .command = command,
        .executable = profile_format(script, "/bin/%.*s", (int)strcspn(command, " "), command),
        .pid = pid,
        .state = AIS_EXITED,
        .start_ns = instant(from),
        .end_ns = instant(to),
        .rank = -1,
    };

    return thread((struct actor){profile_add(script, AIS_PROCESSES, &row)}, from, to);
}

static ais_id stack_of(const char *name)
{
    ais_id function = profile_intern(script, AIS_FUNCTIONS, &(struct ais_function){name, "/app"});
    ais_id location = profile_intern(script, AIS_LOCATIONS,
                                     &(struct ais_location){function, *name != '[', "app.c"});

    return profile_intern(script, AIS_FRAMES, &(struct ais_frame){0, location});
}

static void log_deed(struct actor actor, struct deed deed, unsigned from, unsigned to, bool exact)
{
    bool on_socket = deed.cause == AIS_TIME_PEER;
    struct ais_file file = {on_socket ? "[socket]" : "[pipe]",
                            .kind = on_socket ? AIS_KIND_SOCKET : AIS_KIND_PIPE};
    enum sample_kind kind = deed.op ? SAMPLE_IO : deed.cause ? SAMPLE_WAIT : SAMPLE_CPU;
    uint64_t time_ns = (to - from) * MS;
    struct ais_sample key = {
        actor.process,
        stack_of(deed.function),
        deed.op,
        deed.op ? profile_intern(script, AIS_FILES, &file) : 0,
        .cause = deed.op ? AIS_TIME_NONE : deed.cause,
        .object = deed.object,
    };

    if (on_socket)
        profile_add(script, AIS_PEERS,
                    &(struct ais_peer){deed.object, .outbound = !strchr(deed.object, '*')});
    profile_add(script, AIS_LOG,
                &(struct ais_log_entry){actor.thread, actor.tid, kind,
                                        profile_sample(script, key, kind, 1, time_ns),
                                        .partial = deed.unfinished, .end_ns = instant(to),
                                        .length_ns = exact ? time_ns : 0, .count = 1,
                                        .weight = time_ns, .waker = deed.waker.tid});
}

void computes(struct actor actor, const char *function, unsigned from, unsigned to)
{
    for (unsigned at = from; at < to; at++)
        log_deed(actor, (struct deed){function}, at, at + 1, false);
}

void waits(struct actor actor, struct deed deed, unsigned from, unsigned to)
{
    log_deed(actor, deed, from, to, true);
}

void waits_briefly(struct actor actor, struct deed deed, unsigned at)
{
    log_deed(actor, deed, at, at + 1, false);
}

void uses(struct actor actor, const char *channel, enum ais_op op, unsigned calls)
{
    profile_add(script, AIS_CHANNELS, &(struct ais_channel){actor.thread, channel, op, calls});
}

void holds(struct actor actor, const char *lock, struct deed deed, unsigned from, unsigned to)
{
    uint64_t time_ns = (to - from) * MS;
    struct ais_hold hold = {actor.process, lock, deed.cause, stack_of(deed.function),
                            .time_ns = time_ns};

    waits(actor, deed, from, to);
    profile_add(script, AIS_LOG,
                &(struct ais_log_entry){actor.thread, actor.tid, AIS_LOG_HOLD,
                                        .hold = profile_add(script, AIS_HOLDS, &hold),
                                        .end_ns = instant(to), .weight = time_ns});
}

void assert_adds_up(const struct ais_profile *profile)
{
    uint64_t sum_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_CRITICAL_PATH); id; id--)
        sum_ns += ((const struct ais_path_part *)ais_profile_row(profile, AIS_CRITICAL_PATH, id))
                      ->time_ns;
    assert_int_equal(sum_ns, ais_profile_totals(profile)->elapsed_ns);
}

void script_seal(void)
{
    assert_int_equal(profile_seal(script), AIS_OK);
    assert_adds_up(script);
}

unsigned on_path(const struct ais_profile *profile, const char *function)
{
    uint64_t sum_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_CRITICAL_PATH); id; id--) {
        const struct ais_path_part *part = ais_profile_row(profile, AIS_CRITICAL_PATH, id);
        const struct ais_function *found = location_function(profile, part->location);

        if (found && function ? strcmp(found->name, function) == 0 : !found && !function)
            sum_ns += part->time_ns;
    }
    return (unsigned)((sum_ns + MS / 2) / MS);
}

const char *verdict(const struct ais_profile *profile)
{
    const struct ais_verdict_line *line = ais_profile_row(profile, AIS_VERDICT, 1);

    assert_non_null(line);
    return line->text;
}
