/* A job written down thread by thread, as the agent would have logged it. Times are milliseconds.
 */
#pragma once

#include <ais-stats/log.h>
#include <ais-stats/waits.h>

#define MS UINT64_C(1000000)

struct actor {
    ais_id process;
    ais_id thread;
    int32_t tid;
};

/* What a thread does. The function is also its whole stack, and the user's unless in brackets. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a deed is told in
struct deed {
    const char *function;
    enum ais_time_cause cause;
    const char *object;
    enum ais_op op; /* on a pipe, or with AIS_TIME_PEER on a socket */
    struct actor waker;
    bool unfinished;
};

extern struct ais_profile *script;

int script_begin(void **state);
int script_end(void **state);

/* Without a parent, it is the launched process of a run of its own. */
struct actor process(struct actor parent, const char *command, unsigned from, unsigned to);
struct actor thread(struct actor sibling, unsigned from, unsigned to);
struct ais_process *process_row(struct actor actor);

/* A sample every millisecond. */
void computes(struct actor actor, const char *function, unsigned from, unsigned to);

/* One call or wait, with its true edges. */
void waits(struct actor actor, struct deed deed, unsigned from, unsigned to);

/* A sample that stands for a millisecond of brief waits. */
void waits_briefly(struct actor actor, struct deed deed, unsigned at);

void uses(struct actor actor, const char *channel, enum ais_op op, unsigned calls);
void holds(struct actor actor, const char *lock, struct deed deed, unsigned from, unsigned to);

/* Also checks that the path adds up to the elapsed time. */
void script_seal(void);
void assert_adds_up(const struct ais_profile *profile);

/* The path's time in a function, to the nearest millisecond. NULL for the time that has none. */
unsigned on_path(const struct ais_profile *profile, const char *function);

/* The verdict's first line. */
const char *verdict(const struct ais_profile *profile);
