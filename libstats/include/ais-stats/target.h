/*
 * Following processes, and taking profiles of them.
 *
 *     struct ais_target *target;
 *     struct ais_profile *profile;
 *
 *     ais_target_attach(pid, NULL, &target);
 *     ais_target_wait(target, -1);
 *     ais_target_snapshot(target, &profile);
 *     ais_target_close(target);
 *
 * One thread at a time may use a target. Any number of targets may follow the same process.
 */
#ifndef AIS_STATS_TARGET_H
#define AIS_STATS_TARGET_H

#include <ais-stats/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ais_target;

/* Zero is the default for every field but `size`, and NULL stands for all the defaults. */
struct ais_target_options {
    size_t size;           /* sizeof(struct ais_target_options) */
    const char *directory; /* of the segments; by default $AIS_STATS_DIR, else /dev/shm */
    unsigned patience_ms;  /* a process younger than this is given time to start its agent */
    unsigned max_ended;    /* ended processes with rows of their own; the rest share by program */
    bool no_children;
    bool wait_all;   /* the target ends with its last descendant */
    bool no_stacks;  /* cheaper snapshots, without functions and samples */
    bool debuginfod; /* may fetch debug information over the network */
    bool keep;       /* a launch leaves its segments in place */
};

/* Follows a process and its descendants, or reads what a killed one left. Removes no segment. */
AIS_API enum ais_status ais_target_attach(int pid, const struct ais_target_options *options,
                                          struct ais_target **target);

/* Follows all of the user's processes that have an agent; for root, everyone's. It never ends. */
AIS_API enum ais_status ais_target_attach_all(const struct ais_target_options *options,
                                              struct ais_target **target);

/* NULL is fine. */
AIS_API void ais_target_close(struct ais_target *target);

/*
 * Takes in the processes that have started and ended, without blocking, and tells whether the
 * target has ended. Call it several times a second, or wait, so that no descendant is missed.
 */
AIS_API bool ais_target_poll(struct ais_target *target);

/* Polls until the target ends; AIS_TIMED_OUT if it does not. A negative timeout is none. */
AIS_API enum ais_status ais_target_wait(struct ais_target *target, int timeout_ms);

/* The same, but it also gives AIS_TIMED_OUT as soon as `fd` is readable. */
AIS_API enum ais_status ais_target_wait_or(struct ais_target *target, int fd, int timeout_ms);

/* Everything so far, with the target's own process first. It never waits for the target. */
AIS_API enum ais_status ais_target_snapshot(struct ais_target *target,
                                            struct ais_profile **profile);

/*
 * The same in half the memory, as the rows of ended processes are moved rather than copied. Later
 * snapshots lack them.
 */
AIS_API enum ais_status ais_target_last_snapshot(struct ais_target *target,
                                                 struct ais_profile **profile);

/*
 * Like a snapshot, in two parts: the processes that run, and those that have ended since the last
 * such call, which the target then forgets. A reader that never stops thus needs bounded memory.
 */
AIS_API enum ais_status ais_target_drain(struct ais_target *target, struct ais_profile **running,
                                         struct ais_profile **ended);

/* How many of its processes were running at the latest poll, with a segment or without. */
AIS_API size_t ais_target_running(const struct ais_target *target);

/* How many of those have no agent. They are sampled only while the caller polls or waits. */
AIS_API size_t ais_target_outsiders(const struct ais_target *target);

/* Calls `visit` for each running process that has a segment, with its pid in our namespace. */
typedef void ais_process_visitor(int pid, void *context);
AIS_API void ais_target_visit(struct ais_target *target, ais_process_visitor *visit, void *context);

/*
 * Launching, in three steps: prepare, start the program with the launch's environment, and say
 * which pid it got. The target then collects the segments of the whole tree, and removes each once
 * its process has ended. `program` is the file that will be executed, and `agent` the library.
 */
AIS_API enum ais_status ais_launch_prepare(const char *program, char *const arguments[],
                                           const char *agent,
                                           const struct ais_target_options *options,
                                           struct ais_target **target);

/* NAME=VALUE strings to put into the program's environment, ending at NULL. */
AIS_API char *const *ais_launch_environment(const struct ais_target *target);

AIS_API void ais_launch_started(struct ais_target *target, int pid);

/* Call this before reaping a child, while the kernel still has its last counts and its status. */
AIS_API void ais_launch_child_ended(struct ais_target *target, int pid);

/* The rank that a launcher such as mpirun, srun or torchrun gave to the calling process, or -1. */
AIS_API int ais_launch_rank(void);

/* Segments as files. */
struct ais_segment_info {
    const char *path;
    const char *problem; /* why it cannot be read; else NULL */
    const char *command;
    int32_t pid;
    uint32_t uid;
    uint32_t state; /* enum ais_state */
    uint64_t start_ns;
    uint64_t bytes; /* that it occupies */
};

typedef void ais_segment_visitor(const struct ais_segment_info *segment, void *context);

/* Visits the user's segments, and for root everyone's, by pid. `directory` may be NULL. */
AIS_API enum ais_status ais_segments_list(const char *directory, ais_segment_visitor *visit,
                                          void *context);

/* Removes the user's own segments whose owners are dead, and visits each. */
AIS_API enum ais_status ais_segments_clean(const char *directory, ais_segment_visitor *visit,
                                           void *context);

/*
 * Merges segments and saved profiles. A file that cannot be read becomes the gap
 * "unreadable-input"; the call fails only if none can.
 */
AIS_API enum ais_status ais_profile_read(const char *const paths[], size_t count,
                                         const struct ais_target_options *options,
                                         struct ais_profile **profile);

#ifdef __cplusplus
}
#endif
#endif
