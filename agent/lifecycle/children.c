#include "lifecycle/children.h"

#include <string.h>
#include <sys/wait.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/text.h"
#include "thread/thread.h"

enum {
    /* Past this many records, a child gets one only for what its own segment cannot tell. */
    ROUTINE_RECORDS = 20000,
};

/* Kept with each writer. */
struct children_part {
    rprof_ref last_executable; /* a loop runs the same program again and again */
    struct rprof_child note;   /* its pid is 0 if there is none */
    char noted_executable[448];
};

static uint32_t records_made;

void children_process_starts(void)
{
    records_made = 0;
}

static struct children_part *family_of(struct writer *writer)
{
    return writer_part(writer, PART_LIFECYCLE, sizeof(struct children_part));
}

static rprof_ref publish_executable(struct writer *writer, const char *path, enum need need)
{
    struct children_part *family = family_of(writer);

    if (!family)
        return 0;
    if (!family->last_executable || strcmp(segment_at(family->last_executable), path) != 0)
        family->last_executable = writer_text(writer, path, strlen(path), need);
    return family->last_executable;
}

static void publish(struct rprof_child child, const char *executable)
{
    bool routine = !child.obstacle && !WIFSIGNALED(child.wait_status);
    enum need need = routine ? NEED_DETAIL : NEED_ROW;

    if (routine && rprof_load(&records_made) >= ROUTINE_RECORDS)
        return;
    rprof_add_shared(&records_made, 1);

    struct writer *writer = agent_writer();

    if (!writer)
        return;
    child.executable = executable ? publish_executable(writer, executable, need) : 0;

    struct rprof_child *record = writer_append(writer, RPROF_CHILDREN, 0, sizeof(*record), need);

    if (record) {
        *record = child;
        writer_publish(writer, RPROF_CHILDREN);
    }
    writer_leave(writer);
}

static struct rprof_child start_record(pid_t pid, enum rprof_obstacle obstacle)
{
    return (struct rprof_child){clock_now(), pid, RPROF_CHILD_STARTED, obstacle};
}

void children_started(pid_t pid, const char *executable, enum rprof_obstacle obstacle)
{
    if (pid > 0 && agent_active())
        publish(start_record(pid, obstacle), executable);
}

void children_reaped(pid_t pid, int wait_status)
{
    if (agent_active() && (WIFEXITED(wait_status) || WIFSIGNALED(wait_status)))
        publish((struct rprof_child){clock_now(), pid, RPROF_CHILD_REAPED, 0, wait_status}, NULL);
}

void children_make_room_for_note(void)
{
    struct writer *writer = agent_active() ? agent_writer() : NULL;

    if (writer) {
        family_of(writer);
        writer_leave(writer);
    }
}

static struct children_part *family_with_note(void)
{
    return this_thread.writer ? this_thread.writer->parts[PART_LIFECYCLE] : NULL;
}

void children_leave_note(const char *executable, enum rprof_obstacle obstacle)
{
    struct children_part *family = family_with_note();

    if (!family)
        return;

    struct text text = text_in(family->noted_executable, sizeof(family->noted_executable));

    family->note = start_record(executable ? (pid_t)kernel(SYS_getpid) : 0, obstacle);
    text_add(&text, executable ? executable : "");
}

void children_publish_note(void)
{
    struct children_part *family = family_with_note();

    if (family && family->note.pid) {
        struct rprof_child note = family->note;

        family->note.pid = 0;
        publish(note, family->noted_executable);
    }
}
