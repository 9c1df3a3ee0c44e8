/*
 * A process whose threads are looked at, without stopping or signalling it. It may exit, exec or
 * unmap at any moment: a read then fails, and nothing that is read is trusted.
 */
#pragma once

#include "outside/code_map.h"
#include "proc/file_locks.h"
#include "proc/sockets.h"
#include "proc/tasks.h"
#include "symbols/symbolizer.h"

/* Starts zeroed, but for the first three. It keeps the maps and sockets that it first reads. */
struct subject {
    int pid;
    struct ais_profile *profile; /* for the frames and texts of what is seen */
    struct symbolizer *symbolizer;

    struct task *tasks;
    size_t count;
    bool is_open;
    int memory;
    struct code_map code;
    struct sockets sockets;
    uint64_t python_depth; /* below its stack's base, where the last thread kept its object */
};

/* Lists its threads as they are now. */
void subject_list(struct subject *subject);

/* Before any read of its memory or code. It takes a descriptor, until subject_close(). */
void subject_open(struct subject *subject);
void subject_close(struct subject *subject);

/* Returns how many bytes could be read. */
size_t subject_read(const struct subject *subject, uint64_t address, void *to, size_t bytes);

/* 0 if it cannot be read. */
uint64_t subject_word(const struct subject *subject, uint64_t address);

/* Where glibc's stack of the thread begins, above its thread-local storage; or 0. */
uint64_t subject_stack_base(const struct subject *subject, int tid);

/* NULL if it has no such thread. */
const struct task *subject_task(const struct subject *subject, int inner_tid);

/* What a thread that is not running was seen to wait for. */
struct sighting {
    enum ais_time_cause cause;
    const char *object; /* the profile's, or a literal */
    ais_id stack;
    bool estimated_stack;
    bool timed;     /* the wait ends by itself */
    bool local;     /* else only a thread of the same process can end it */
    int holder_tid; /* in the subject's namespace; or 0 */
    int child;      /* the one process that it waits for, in our namespace; or 0 */
    bool has_file_lock;
    struct file_lock file_lock;
};

/*
 * 0, or an errno as from task_call(). The sighting holds if task_is_still() does afterwards.
 * Without the right to ptrace, it has only a rough cause.
 */
int subject_sight(struct subject *subject, const struct task *task, bool with_stack,
                  struct sighting *sighting);

/* The steps of that. */
void sight_stack(struct subject *subject, int tid, const struct task_call *call,
                 struct sighting *sighting);
void sight_futex(const struct subject *subject, const struct task_call *call,
                 struct sighting *sighting);

/* The name that Python's threading module has for it, or NULL. */
const char *subject_python_name(struct subject *subject, const struct task *task);
