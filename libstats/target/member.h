/* One process of a target, from when it is found until its last data is taken. */
#pragma once

#include <limits.h>

#include "decode/decode.h"
#include "outside/lookout.h"
#include "outside/node_memory.h"
#include "target/jit_names.h"
#include "target/memory_watch.h"
#include "target/mount_namespace.h"

struct ais_target;
struct folder;

/* A process has a second segment if, after an exec, it could not open the first again. */
struct segment_file {
    struct segment_file *next; /* a later one */
    struct segment *segment;
    struct folder *folder; /* NULL if it was given as a file */
    char name[64];
};

struct member {
    struct member *next;
    struct rprof_identity identity;
    uint64_t parent_key;
    int pid; /* in our namespace; 0 if it is out of sight */
    int ppid;
    struct segment_file *files;
    struct mount_namespace *mount_ns;

    /* For as long as no agent runs in it. */
    struct outside *outside;
    enum rprof_obstacle obstacle;
    uint64_t unlocked_since_ns; /* on CLOCK_MONOTONIC; 0 while an agent holds the lock */
    char *command;
    char *executable;
    struct rprof_rank rank;
    bool has_parents_names; /* they were read between a fork and an exec */

    char *arguments;       /* as /proc last showed them, with spaces between */
    uint64_t arguments_ns; /* since the epoch */
    bool arguments_padded;

    struct ais_usage usage;
    struct usage_history history;
    struct node_memory memory;
    struct memory_watch watch;
    struct lookout lookout;
    struct jit_schedule jit;
    uint64_t threads;
    bool seen_running; /* so that its end is noticed about when it happens */
    bool orphans_met;
    enum ais_state state;
    int exit_code;
    int signal;
    uint64_t start_ns;
    uint64_t end_ns;
};

/* Appends a running member without a segment. NULL if memory ran out. */
struct member *member_add(struct ais_target *target, const struct rprof_identity *identity,
                          int pid);
struct member *member_find(struct ais_target *target, const struct rprof_identity *identity);
struct member *member_with_pid(struct ais_target *target, int pid);

/* Gives the segment to its owner, who becomes a member if need be; or closes it, if it is known. */
void member_adopt(struct ais_target *target, struct segment *segment, struct folder *folder,
                  const char *name);

/* The latest, or NULL. */
struct segment_file *member_latest_file(const struct member *member);

/* Reads what /proc says of it now. */
void member_observe(struct member *member);

/* Starts the outside view. */
void member_look_from_outside(const struct ais_target *target, struct member *member);

/* Finds out whether it has ended, or has lost or gained its agent. */
void member_check(struct ais_target *target, struct member *member);
void member_ends(struct member *member, int wait_status);

/* Removes the segments that a launch has finished with. */
void member_remove_segments(struct ais_target *target, struct member *member);
void member_free(struct ais_target *target, struct member *member);
