/* When things happened: the log of samples, the slowest calls, and cuts of a profile. */
#ifndef AIS_STATS_LOG_H
#define AIS_STATS_LOG_H

#include <ais-stats/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    AIS_LOG = AIS_LOG_TABLES, /* struct ais_log_entry */
    AIS_SLOWEST_CALLS         /* struct ais_slow_call */
};

/* Which weight of its row an entry is a part of. */
enum ais_log_kind {
    AIS_LOG_CPU,  /* a sample's cpu_ns */
    AIS_LOG_IO,   /* its io_ns */
    AIS_LOG_WAIT, /* its wait_ns */
    AIS_LOG_HOLD  /* a hold's time_ns */
};

/*
 * One sample as it was taken. Entries are in no order. A call or wait that is weighed by its own
 * time has a length; any other entry is an instant, and stands for the time before it.
 */
struct ais_log_entry {
    ais_id thread;
    int32_t tid;   /* which of the threads that have had that slot */
    uint32_t kind; /* enum ais_log_kind */
    ais_id sample; /* with the stack, the cause and the object; 0 for a hold */
    ais_id hold;
    uint16_t level; /* the library's own */
    bool thinned;   /* its weight includes that of others, which were dropped */
    bool partial;   /* the call or wait had not ended, or a cut has shortened it */
    uint64_t end_ns;
    uint64_t length_ns;
    uint64_t count;
    uint64_t weight;
    /* The thread of the same process that ended the wait: `tid` at a timeout, 0 or -1 if unknown */
    int32_t waker;
};

/* A thread's use of a pipe, socket or eventfd, by which it may have ended another's wait. */
struct ais_channel {
    ais_id thread;
    const char *object; /* as in a sample */
    uint32_t op;        /* AIS_OP_READ, AIS_OP_WRITE, or AIS_OP_OPEN for taking connections */
    uint64_t calls;
};

/* One call or wait that has ended. */
struct ais_slow_call {
    ais_id process;
    int32_t tid;
    uint32_t op;    /* AIS_OP_WAIT for a wait that is no I/O call */
    uint32_t cause; /* enum ais_time_cause */
    ais_id file;
    ais_id stack;
    const char *object; /* the lock, peer or the like, unless `file` says it */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t time_ns;
};

/* Zero is the default for every field but `size`. Times count from the start of the run. */
struct ais_cut_options {
    size_t size; /* sizeof(struct ais_cut_options) */
    uint64_t from_ns;
    uint64_t to_ns;
    const char *phase; /* only the passes through it, between those times */
};

/*
 * A profile of one stretch. Its counts are estimates, and what cannot be estimated is unknown or
 * left out, as its gap "cut" says. AIS_NOT_FOUND if the profile has no such stretch, and
 * AIS_UNSUPPORTED if it has no log.
 */
AIS_API enum ais_status ais_profile_cut(const struct ais_profile *profile,
                                        const struct ais_cut_options *options,
                                        struct ais_profile **part);

#ifdef __cplusplus
}
#endif
#endif
