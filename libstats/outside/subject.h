/*
 * A process whose threads are looked at, without stopping or signalling it. It may exit, exec or
 * unmap at any moment: a read then fails, and nothing that is read is trusted.
 */
#pragma once

#include "outside/code_map.h"
#include "outside/footprint.h"
#include "proc/file_locks.h"
#include "proc/sockets.h"
#include "proc/tasks.h"
#include "symbols/symbolizer.h"

/* Starts zeroed, but for the first three. */
struct subject {
    int pid;
    struct ais_profile *profile;   /* for the frames and texts of what is seen */
    struct symbolizer *symbolizer; /* NULL leaves out stacks and the names of variables */

    struct task *tasks;
    size_t count;
    bool is_open;
    int memory;
    struct code_map code;
    struct frame_rules *rules;
    struct sockets sockets;
    uint64_t renewed_ns; /* on CLOCK_MONOTONIC */
    uint64_t renewal_ns; /* what that took */
    struct python *python;
};

/* Lists its threads as they are now. */
void subject_list(struct subject *subject);

/* Before any read of its memory or code. It takes a descriptor, until subject_close(). */
void subject_open(struct subject *subject);
void subject_close(struct subject *subject);

/* Catches up with an exec and with new libraries, if that is due and not too costly. */
void subject_renew(struct subject *subject);

/* Returns how many bytes could be read. */
size_t subject_read(const struct subject *subject, uint64_t address, void *to, size_t bytes);

/* 0 if it cannot be read. */
uint64_t subject_word(const struct subject *subject, uint64_t address);

/* Where glibc's stack of the thread begins, above its thread-local storage; or 0. */
uint64_t subject_stack_base(const struct subject *subject, int tid);

/* NULL if it has no such thread. */
const struct task *subject_task(const struct subject *subject, int inner_tid);

/* What a thread that is not running was seen to wait for. Texts are the profile's, or literals. */
struct sighting {
    enum ais_time_cause cause;
    const char *object;
    enum ais_op op;   /* if the agent would count it as an I/O call */
    const char *path; /* of the file, as the agent would name it; or NULL */
    enum ais_kind kind;
    bool outbound;  /* the object is a peer that the program called on */
    bool timed;     /* the wait ends by itself */
    bool local;     /* else only a thread of the same process can end it */
    int holder_tid; /* in the subject's namespace; or 0 */
    int child;      /* the one process that it waits for, in our namespace; or 0 */
    bool has_file_lock;
    struct file_lock file_lock;
    struct task_call call;
    struct footprint footprint;
};

/*
 * 0, or an errno as from task_call(). The sighting and the stack hold if the thread has not run by
 * the time this returns. Without the right to ptrace, it has only a rough cause.
 */
int subject_sight(struct subject *subject, const struct task *task, struct raw_stack *stack,
                  struct sighting *sighting);

/* For a thread that computes inside a system call. False unless that is I/O on storage. */
bool sight_storage_call(struct subject *subject, int tid, const struct task_call *call,
                        struct sighting *sighting);

/* Steps of those. The call is the sighting's. */
void sight_descriptor(struct subject *subject, int tid, int fd, struct sighting *sighting);
void sight_poll(struct subject *subject, int tid, struct sighting *sighting);
void sight_select(struct subject *subject, int tid, struct sighting *sighting);
void sight_epoll(struct subject *subject, int tid, struct sighting *sighting);
void sight_futex(struct subject *subject, const struct task *task, const struct raw_stack *stack,
                 struct sighting *sighting);

/* Puts the thread's Python frames, as they are now, into a stack. Returns whether it has any. */
bool subject_add_scripts(struct subject *subject, const struct task *task, bool is_running,
                         struct raw_stack *stack);

/* Whether the code at that address is the agent's. */
bool subject_is_agent(struct subject *subject, uint64_t address);
bool subject_is_libc(struct subject *subject, uint64_t address);

/* Pushes a frame onto a stack of `profile`. `region` is that of its address when it was read. */
ais_id subject_push(const struct subject *subject, struct ais_profile *profile, ais_id caller,
                    const struct raw_frame *frame, uint32_t region);

/* The name that Python's threading module has for it, or NULL. */
const char *subject_python_name(struct subject *subject, const struct task *task);
