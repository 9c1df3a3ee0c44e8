/*
 * A target is a list of members, which it finds in folders of segments and in /proc. Each member
 * that ends is folded into one growing profile, and forgotten.
 */
#pragma once

#include <poll.h>

#include <ais-stats/target.h>

#include "base/clocks.h"
#include "target/children.h"
#include "target/folder.h"
#include "target/member.h"

/* A process that has gone this long without an agent is looked at from outside. */
#define AGENT_START_TIME (200 * MILLISECOND)

enum {
    DEFAULT_MAX_ENDED = 50000,
    REMEMBERED_ENDS = 2048,
};

/* The pace of the looks at threads from outside. Instants are on CLOCK_MONOTONIC. */
struct looks {
    uint64_t first_ns;
    uint64_t next_ns; /* 0 if there is nothing to look at */
    uint64_t cost_ns; /* of a usual look */
};

struct ais_target {
    struct ais_target_options options;
    bool everyone;   /* all of the user's processes, rather than one tree */
    bool files_only; /* segments that were named, rather than a tree that is searched */
    bool names_jit;  /* a launch asks its Java processes for their perf maps */
    uint64_t run_id; /* of a launch; else 0 */
    uid_t user;      /* whose processes these are */
    struct ais_run run;
    char host[HOST_NAME_MAX + 1];
    char *program; /* that was launched */
    char *environment[6 + JIT_SETTINGS];

    struct member *members;
    struct member **last;
    struct member *root; /* the first member, which is never folded; NULL for everyone */
    struct folder *folders;
    struct mount_namespace mount_ns;
    struct symbolizer *symbolizer;
    struct tree_memory memory;
    uint64_t last_files_turn_ns; /* see lookout_poll() */

    struct ais_profile *ended;
    uint64_t ended_count;
    uint64_t folds; /* the same, but it survives a drain */
    struct {
        uint64_t key;
        uint64_t made_ns; /* of its segment */
    } recent[REMEMBERED_ENDS];
    struct children children; /* as the ended members saw them */
    bool spans_namespaces;
    bool agent_failed; /* and a gap says why */

    int pidfd;
    int pidfd_error;
    bool waited;
    uint64_t polls;
    uint64_t arrivals;
    uint64_t deferred; /* segments that the latest scan left, for lack of descriptors */
    long descriptor_limit;
    uint64_t attached_ns; /* on CLOCK_REALTIME, like the next two */
    uint64_t scanned_ns;
    uint64_t announced_ns; /* since when exiting agents leave it their segments; or 0 */
    uint64_t next_walk_ns; /* on CLOCK_MONOTONIC */
    unsigned pause_ms;     /* between the polls of a wait */
    struct looks looks;
};

enum ais_status target_new(const struct ais_target_options *options, struct ais_target **target);

/* Finds the root and its segment, and as yet nothing more. */
enum ais_status target_attach(int pid, const struct ais_target_options *options,
                              struct ais_target **target);

/* Whether a process is a member, or was one lately. */
bool target_knows(const struct ais_target *target, uint64_t key);
bool target_has_folded(const struct ais_target *target, const struct rprof_header *header);

/* A poll that does not announce the reader to the agents. */
bool target_refresh(struct ais_target *target);

/* As ais_target_poll(), but starts no sampling from outside. */
bool target_poll(struct ais_target *target);
void target_open_pidfd(struct ais_target *target);

/* If it is time to, looks at the threads of the members that are sampled from outside. */
void target_look(struct ais_target *target);

/* As poll(), until an instant on CLOCK_MONOTONIC, but with the looks that fall due meanwhile. */
int target_pause(struct ais_target *target, struct pollfd *events, nfds_t count, uint64_t end_ns);

/* Makes members of the new segments in its folders. */
void target_scan(struct ais_target *target);

/* Now and then, finds the descendants that have no agent or keep their segments elsewhere. */
void target_walk(struct ais_target *target);

/* Finds the children that an ended member had only just started, which have no segment yet. */
void target_meet_orphans(struct ais_target *target, struct member *parent);

/* Looks for the segment of a running member, wherever its process keeps it. */
enum ais_status target_locate(struct ais_target *target, struct member *member);

/* Adds a member's rows to a profile, and what it saw of its children to `children`. */
ais_id target_describe(struct ais_target *target, struct member *member,
                       struct ais_profile *profile, struct children *children);

/* Whether it has stopped giving each ended process a row of its own. */
static inline bool target_is_summing(const struct ais_target *target)
{
    return target->ended_count >= target->options.max_ended;
}

static inline ais_id target_run_row(const struct ais_target *target, struct ais_profile *profile)
{
    struct ais_run run = target->run;

    run.host = profile_text(profile, target->host);
    return profile_intern(profile, AIS_RUNS, &run);
}
