/* Recording the starts and ends of children. Safe in a signal handler. */
#pragma once

#include <sys/types.h>

#include "rprof/process.h"

void children_process_starts(void);

/* These two do nothing unless agent_active(). `executable` is NULL after a fork. */
void children_started(pid_t pid, const char *executable, enum rprof_obstacle obstacle);
void children_reaped(pid_t pid, int wait_status);

/*
 * A vfork child must not write to its parent's segment. It leaves a note of what it is about to run
 * (NULL if that failed), in room that the parent has made, and the parent publishes it on waking.
 */
void children_make_room_for_note(void);
void children_leave_note(const char *executable, enum rprof_obstacle obstacle);
void children_publish_note(void);
