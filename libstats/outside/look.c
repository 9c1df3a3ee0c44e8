#include "outside/look.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "cpython/library.h"
#include "outside/permissions.h"
#include "outside/python.h"
#include "outside/subject.h"
#include "proc/proc.h"
#include "profile/blocked.h"

enum {
    TRIES = 3, /* to see a thread that keeps waking */
};

/* What is kept of a thread's sighting until every process has been seen. */
struct seen {
    struct ais_blocked *row; /* NULL if it has ended */
    bool is_stuck;           /* asleep since it was listed, with no timeout */
    struct sighting sighting;
};

struct looked_at {
    struct subject subject;
    uint64_t key;
    struct seen *seen; /* by task */
};

void look_add(struct look *look, int pid, uint64_t key)
{
    if (!array_grow(&look->processes, look->count, sizeof(*look->processes))) {
        profile_out_of_memory(look->profile);
        return;
    }

    struct looked_at *process = &look->processes[look->count++];

    *process = (struct looked_at){{pid, look->profile, look->symbolizer}, key};
    subject_list(&process->subject);
    process->seen = calloc(process->subject.count + 1, sizeof(*process->seen));
    if (!process->seen) {
        profile_out_of_memory(look->profile);
        process->subject.count = 0;
    }
}

/* A whole stack, or at least a script's line, which says more than its interpreter's frames. */
static bool is_good_stack(const struct ais_profile *profile, ais_id stack)
{
    const struct ais_function *function = NULL;

    for (const struct ais_frame *frame; (frame = ais_profile_row(profile, AIS_FRAMES, stack));
         stack = frame->caller) {
        function = location_function(profile, frame->location);
        if (function && function->kind == AIS_FRAME_INTERPRETER)
            return true;
    }
    return function && function->kind != AIS_FRAME_MARKER;
}

/* In a busy event loop the agent does not look for the coroutines of every poll. */
static bool lacks_coroutines(const struct ais_profile *profile, ais_id stack)
{
    bool in_selector = false;

    for (const struct ais_frame *frame; (frame = ais_profile_row(profile, AIS_FRAMES, stack));
         stack = frame->caller) {
        const struct ais_function *function = location_function(profile, frame->location);

        if (!function || function->kind != AIS_FRAME_INTERPRETER)
            continue;

        enum cpython_role role = cpython_role_of(function->module, function->name);

        if (role != ROLE_SELECTOR)
            return in_selector && role == ROLE_EVENT_LOOP;
        in_selector = true;
    }
    return false;
}

static bool may_have_holder(unsigned cause)
{
    return cause == AIS_TIME_LOCK || cause == AIS_TIME_THREAD || cause == AIS_TIME_CHILD;
}

static void take_stack(struct subject *subject, struct ais_blocked *row,
                       const struct raw_stack *stack)
{
    row->stack = stack->marker ? symbolizer_push_marker(subject->profile, 0, stack->marker) : 0;
    row->estimated_stack = stack->estimated;
    for (const struct raw_frame *frame = stack->frames + stack->count; frame-- > stack->frames;)
        row->stack = subject_push(subject, subject->profile, row->stack, frame,
                                  code_map_find(&subject->code, frame->address));
}

/* The agent has timed this wait. Returns an errno, or 0 if the thread is still in it. */
static int confirm_wait(struct subject *subject, const struct task *task, struct ais_blocked *row,
                        struct sighting *sighting)
{
    bool needs_stack = !is_good_stack(subject->profile, row->stack) ||
                       lacks_coroutines(subject->profile, row->stack);

    if (!needs_stack && !may_have_holder(row->cause))
        return 0;

    struct raw_stack stack;
    int error = subject_sight(subject, task, &stack, sighting);

    if (!task_is_still(subject->pid, task))
        error = EAGAIN;
    row->inspected = !error || error == EAGAIN;
    if (error)
        return error;
    if (needs_stack && stack.count)
        take_stack(subject, row, &stack);
    return 0;
}

/* No wrapper saw this wait. Returns an errno, or 0 if the thread has slept since it was listed. */
static int discover_wait(struct subject *subject, const struct task *listed,
                         struct ais_blocked *row, struct sighting *sighting,
                         struct scheduler_clocks *clocks)
{
    struct task task = *listed;
    struct raw_stack stack;

    for (int tries = 0; tries < TRIES && task.state != AIS_THREAD_RUNNING; tries++) {
        int error = subject_sight(subject, &task, &stack, sighting);
        uint64_t asleep_ns = task_asleep_ns(subject->pid, task.tid, clocks);

        if (error != EAGAIN && task_is_still(subject->pid, &task)) {
            row->state = task.state;
            row->cause = sighting->cause;
            row->object = profile_text(subject->profile, sighting->object);
            row->elapsed_ns = asleep_ns;
            row->estimated = true;
            row->inspected = !error;
            take_stack(subject, row, &stack);
            return error ? error : tries ? EAGAIN : 0;
        }
        if (!task_read(subject->pid, task.tid, &task))
            return ESRCH;
    }
    row->state = AIS_THREAD_RUNNING;
    return EAGAIN;
}

/* Returns whether it has no stack for want of permission. */
static bool look_at_thread(struct subject *subject, ais_id process, const struct task *task,
                           struct seen *seen, struct scheduler_clocks *clocks)
{
    struct ais_profile *profile = subject->profile;
    struct ais_blocked fresh = running_thread(process, task->inner_tid);
    ais_id published = profile_find(profile, AIS_BLOCKED, &fresh);
    struct ais_blocked *row = published ? profile_edit(profile, AIS_BLOCKED, published) : &fresh;
    const char *name = subject_python_name(subject, task);

    row->name = name ? name : profile_text(profile, task->name);
    row->state = task->state;

    int error = row->cause == AIS_TIME_CPU
                    ? discover_wait(subject, task, row, &seen->sighting, clocks)
                    : confirm_wait(subject, task, row, &seen->sighting);

    if (error)
        seen->sighting = (struct sighting){0};
    seen->is_stuck = !error && !seen->sighting.timed;
    if (published || error != ESRCH)
        seen->row = profile_edit(profile, AIS_BLOCKED, profile_intern(profile, AIS_BLOCKED, row));
    return (error == EPERM || error == EACCES) && !is_good_stack(profile, row->stack);
}

static void look_at_process(struct looked_at *process, struct scheduler_clocks *clocks)
{
    struct subject *subject = &process->subject;
    struct ais_profile *profile = subject->profile;
    ais_id id = profile_find(profile, AIS_PROCESSES, &(struct ais_process){process->key});
    unsigned refusals = 0;

    if (subject->count > 1)
        subject_open(subject);
    for (size_t i = 0; id && i < subject->count; i++)
        refusals += look_at_thread(subject, id, &subject->tasks[i], &process->seen[i], clocks);
    python_describe(subject->python, profile);
    subject_close(subject);
    if (refusals && !proc_is_ending(subject->pid))
        gap_for_tracing(profile, subject->pid, refusals);
}

static const struct looked_at *process_with_pid(const struct look *look, int pid)
{
    for (size_t i = 0; i < look->count; i++) {
        if (look->processes[i].subject.pid == pid)
            return &look->processes[i];
    }
    return NULL;
}

/* A lock passes to whoever shares its descriptor, and the process that took it may have ended. */
static int holder_of_file_lock(const struct look *look, const struct file_lock *lock)
{
    if (lock->pid > 0 && file_lock_is_held_by(lock, lock->pid))
        return lock->pid;
    for (size_t i = 0; i < look->count; i++) {
        if (file_lock_is_held_by(lock, look->processes[i].subject.pid))
            return look->processes[i].subject.pid;
    }
    return lock->pid > 0 && !proc_has_ended(lock->pid) ? lock->pid : 0;
}

/*
 * Any thread of a process can unlock its file, or end it. So the process stands still only if one
 * thread waits for something outside it, and the others for one another. Returns that one, or NULL.
 */
static const struct task *only_way_on(const struct looked_at *process)
{
    const struct task *found = NULL;

    for (size_t i = 0; i < process->subject.count; i++) {
        const struct seen *seen = &process->seen[i];

        if (!seen->is_stuck || (found && !seen->sighting.local))
            return NULL;
        if (!seen->sighting.local)
            found = &process->subject.tasks[i];
    }
    return found;
}

static void held_by_process(const struct look *look, struct ais_blocked *row, int pid)
{
    const struct looked_at *holder = process_with_pid(look, pid);
    const struct task *task = holder ? only_way_on(holder) : NULL;

    row->stuck &= task != NULL;
    if (!task && holder && holder->subject.count)
        task = holder->subject.tasks;
    row->holder_pid = pid;
    row->holder_tid = task ? task->inner_tid : pid;
}

/* A lock in shared memory may be held in another process. */
static int process_of_thread(const struct look *look, int own_pid, int inner_tid)
{
    for (size_t i = 0; i < look->count; i++) {
        const struct subject *subject = &look->processes[i].subject;

        if (subject_task(subject, inner_tid) &&
            proc_namespace(subject->pid, "pid") == proc_namespace(own_pid, "pid"))
            return subject->pid;
    }
    return -1;
}

/* Whether each thread waits without a timeout for something that only another of them can end. */
static bool stands_still(const struct looked_at *process)
{
    for (size_t i = 0; i < process->subject.count; i++) {
        if (!process->seen[i].is_stuck || !process->seen[i].sighting.local)
            return false;
    }
    return true;
}

static void name_holder(const struct look *look, int pid, const struct seen *seen, bool all_wait)
{
    const struct sighting *sighting = &seen->sighting;
    struct ais_blocked *row = seen->row;
    int holder =
        sighting->has_file_lock ? holder_of_file_lock(look, &sighting->file_lock) : sighting->child;

    row->stuck = seen->is_stuck &&
                 (holder || sighting->holder_tid || (all_wait && row->cause == AIS_TIME_LOCK));
    if (holder) {
        held_by_process(look, row, holder);
    } else if (sighting->holder_tid) {
        row->holder_tid = sighting->holder_tid;
        row->holder_pid = sighting->local ? pid : process_of_thread(look, pid, row->holder_tid);
    } else if (seen->is_stuck && row->holder_tid > 0) {
        row->inspected = false; /* only the agent knows who took a semaphore */
    }
}

static bool is_held_up(const struct seen *seen)
{
    return seen->sighting.holder_tid || seen->sighting.child || seen->sighting.has_file_lock ||
           (seen->row && (seen->row->holder_tid > 0 || seen->row->cause == AIS_TIME_LOCK));
}

static void check_again(struct looked_at *process)
{
    bool matters = false;

    for (size_t i = 0; i < process->subject.count; i++)
        matters |= is_held_up(&process->seen[i]);
    for (size_t i = 0; matters && i < process->subject.count; i++)
        process->seen[i].is_stuck = process->seen[i].is_stuck &&
                                    task_is_still(process->subject.pid, &process->subject.tasks[i]);
}

void look_finish(struct look *look)
{
    if (!look->count)
        return;

    struct looked_at *end = look->processes + look->count, *process;
    struct scheduler_clocks clocks = {0};

    for (process = look->processes; process < end; process++)
        look_at_process(process, &clocks);
    for (process = look->processes; process < end; process++)
        check_again(process);
    for (process = look->processes; process < end; process++) {
        bool all_wait = stands_still(process);

        for (size_t i = 0; i < process->subject.count; i++)
            if (process->seen[i].row)
                name_holder(look, process->subject.pid, &process->seen[i], all_wait);
    }
    for (process = look->processes; process < end; process++) {
        free(process->subject.tasks);
        free(process->seen);
    }
    free(look->processes);
    scheduler_clocks_free(&clocks);
}
