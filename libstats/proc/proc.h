/* What /proc says of a process. */
#pragma once

#include <sys/types.h>

#include <ais-stats/rows.h>

#include "rprof/rank.h"
#include "rprof/segment.h"

struct proc_stat {
    int ppid;
    bool zombie; /* all of its threads have ended */
    bool has_reaped;
    bool only_forked;  /* it has not run a program of its own */
    bool ends_quietly; /* without SIGCHLD, which no adopted orphan does */
    int wait_status;   /* of a zombie; 0 also where we may not know */
    uint64_t threads;
    uint64_t start_ticks;
    uint64_t user_ticks;
    uint64_t system_ticks;
    uint64_t minor_faults;
    uint64_t major_faults;
};

/* The caller's own identity. */
const struct rprof_identity *proc_self(void);

/* False if /proc is missing or shows another PID namespace; every call below then finds nothing. */
bool proc_is_usable(void);

/* Reads up to size - 1 bytes of /proc/PID/NAME and ends them with a NUL. Negative on failure. */
ssize_t proc_read(int pid, const char *name, char *buffer, size_t size);

/* The inode of /proc/PID/ns/KIND, or 0. */
uint64_t proc_namespace(int pid, const char *kind);

bool proc_stat(int pid, struct proc_stat *stat);
bool proc_stat_is_of(const struct proc_stat *stat, const struct rprof_identity *identity);
uint64_t proc_age_ns(const struct proc_stat *stat);

/* `user` becomes its effective uid, and `leader` its process if `pid` is a thread's id. */
bool proc_identify(int pid, struct rprof_identity *identity, uid_t *user, int *leader);

/* Our pid for a process of this or of a nested namespace; 0 if it is dead or out of sight. */
int proc_find(const struct rprof_identity *identity);

bool proc_is_zombie(int pid);

/* Whether nothing runs under this pid: it is free, or a zombie's. */
bool proc_has_ended(int pid);

/* A process that is ending belongs to root, and refuses its own user what it allowed before. */
bool proc_is_ending(int pid);

/* Its own counts, without its children's. A field that cannot be read keeps its value. */
void proc_usage(int pid, const struct proc_stat *stat, struct ais_usage *usage);

/* By the environment that it was started with. */
struct rprof_rank proc_rank(int pid);

/* Of the caller's present image, unlike getrusage's; or AIS_UNKNOWN. */
uint64_t proc_own_peak_bytes(void);

typedef void proc_visitor(int pid, void *context);
void proc_children(int pid, proc_visitor *visit, void *context);

/* A part that either side does not know matches anything. */
bool identity_matches(const struct rprof_identity *a, const struct rprof_identity *b);
bool identity_same_boot(const struct rprof_identity *a, const struct rprof_identity *b);
