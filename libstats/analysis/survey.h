/* A profile as a person thinks of it: datasets rather than files, and their own lines of code. */
#pragma once

#include <ais-stats/profile.h>

#include "base/buffer.h"
#include "base/counts.h"
#include "profile/samples.h"

/* Files that belong together: those of a directory, or of a tree such as an image dataset's. */
struct folder {
    const char *path; /* ends in a slash, unless it is a label in brackets */
    uint32_t files;
};

enum {
    NO_FOLDER,      /* for what is not storage */
    PYTHON_MODULES, /* what an interpreter reads in order to start and import */
    CROWDED_FOLDER_FILES = 16,
};

/* Where a stack is to blame. */
struct site {
    ais_id location; /* the innermost line of the user's own code, or else the nearest thing */
    uint8_t rank;
    bool importing;
    bool is_own;   /* the user's code, not the nearest thing */
    ais_id callee; /* the function that the line called, or 0 if the time is the line's own */
    const char *waiting_library; /* the module of a call into MPI or the like, inside that call */
};

/* A thread's lifetime, by what it would take to shorten it. */
struct thread_time {
    uint64_t working_ns; /* on the CPU or storage, or held up by a lock or the run queue */
    uint64_t asleep_ns;
    uint64_t peers_ns;
    uint64_t passive_ns; /* waiting for other threads and processes, or for who knows what */
};

struct survey {
    const struct ais_profile *profile;
    struct folder *folders;
    uint32_t folder_count;
    uint32_t *folder_of; /* by file */
    struct site *sites;  /* by frame */
    uint64_t import_ns;  /* CPU and I/O time in Python's imports */
    uint64_t busy_ns;    /* on the CPU or waiting for storage, imports aside, summed over threads */
    struct thread_time *threads; /* by thread */
    ais_id *first_threads;       /* by process */
    bool *has_children;          /* by process */
    bool *has_workers;           /* by process */
    bool *holds_lock;            /* by frame: other threads waited for a lock meanwhile */
    bool *is_turnstile;          /* by file: idle workers queue at its lock */
    unsigned last_blamed;        /* the class of waits, in idleness.c, after which all are idle */
    struct ais_profile *names;
};

/* False if memory ran out. Close it in either case. */
bool survey_open(struct survey *survey, const struct ais_profile *profile);
void survey_close(struct survey *survey);

/* The parts of survey_open(). */
bool survey_folders(struct survey *survey);
bool survey_sites(struct survey *survey);
bool survey_turnstiles(struct survey *survey);
bool survey_idleness(struct survey *survey);

/* Whether it is a wait for a file's lock, and that only for the right to wait for work. */
bool sample_is_at_turnstile(const struct survey *survey, const struct ais_sample *sample);

/* Whether it is a wait that did not hold the job up: a pool's, a heartbeat's or a listener's. */
bool sample_is_idle(const struct survey *survey, const struct ais_sample *sample);

/* Whether it is a server's wait for its clients, or one on a pair of sockets. */
bool sample_awaits_client(const struct ais_profile *profile, const struct ais_sample *sample);

/* Whether it is a wait for other threads, processes or clients to do something. */
bool sample_is_passive(const struct ais_profile *profile, const struct ais_sample *sample);

/* The time that one site spent on one operation or cause of waiting; with neither, on the CPU. */
struct activity {
    ais_id site;
    uint32_t op;
    uint64_t time_ns;
    /* What took most of it: a callee, a file, or a folder where no one file stands out. */
    ais_id function; /* the line's own, if it called none */
    uint32_t folder;
    ais_id file;
    uint64_t leading_ns;
    const char *object; /* or what was waited for, if that is no file; else "" */
    uint32_t cause;
    bool estimated;
    ais_id callee; /* the function that the line called for most of that time, or 0 */
};

typedef bool sample_filter(const struct survey *survey, const struct ais_sample *sample,
                           const void *context);

/*
 * The activities of the samples that `wanted` accepts, or of all, the longest first and imports
 * aside. The list ends at one with no time; the caller frees it. NULL if memory ran out.
 */
struct activity *survey_activities(const struct survey *survey, sample_filter *wanted,
                                   const void *context);

/* The same, with the waits other than I/O calls as well. */
struct activity *survey_activities_and_waits(const struct survey *survey, sample_filter *wanted,
                                             const void *context);

/* How much a line is the user's own, from 0; as `rank` of a site. */
unsigned location_rank(const struct ais_profile *profile, ais_id location);

/* "load_batch (loader.c:88)", or with no line "load_batch (libloader.so)". */
void location_add_words(struct buffer *text, const struct ais_profile *profile, ais_id location);

/* The function of a stack's innermost frame, or NULL. */
const struct ais_function *frame_function(const struct ais_profile *profile, ais_id stack);

/* "" for none, for one with no name, and for libc or the like: that read() reads is no news. */
const char *library_function_name(const struct ais_profile *profile, ais_id function);

/* Known only by its address, or no code at all. */
bool function_is_nameless(const struct ais_function *function);

/* Whether it waited for storage rather than for a pipe, a socket or a device. */
bool sample_is_storage(const struct ais_profile *profile, const struct ais_sample *sample);

struct time_split process_time(const struct ais_process *process);

/* A process's share of survey.busy_ns, imports included. */
uint64_t process_busy_ns(const struct ais_process *process);

/* A child that runs its parent's program, as the workers of a loader or a server do. */
bool process_is_worker(const struct ais_profile *profile, const struct ais_process *process);
