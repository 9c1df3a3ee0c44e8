/*
 * What the lifecycle tells the other parts of the agent. Any of these may run in a signal handler,
 * or before libc's and the program's constructors; agent_active() is true, except where noted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A new image, or a forked child, has its segment. Signals are blocked. */
void io_process_starts(bool forked);
void async_process_starts(bool forked);
void sampling_process_starts(bool forked);
void unwind_process_starts(bool forked);
void gpu_process_starts(bool forked);
void counters_process_starts(bool forked);

/* On each thread, the first one too. */
void sampling_thread_starts(void);
void sampling_thread_ends(void);

/* Before pthread_create: the last chance to open a file with no other thread about. */
void io_before_thread(void);

/* The thread has just lost its writer. */
void io_thread_ends(void);

/* Around pthread_create, so that the new thread inherits the mask that the program believes in. */
void sampling_before_thread(void);
void sampling_after_thread(void);

/* Before exit or exec. An exec may fail, and calls may follow an exit handler. */
void async_image_ends(void);
void gpu_image_ends(void);
void sampling_image_ends(void);

/*
 * Around exec and posix_spawn, so that the new image inherits the signal state that the program
 * believes it has. Also called in a vfork child, where agent_active() is false.
 */
void sampling_before_exec(bool replaces_this_image);
void sampling_after_exec(void);

/* Writes AIS_STATS_PATHS=... for the next image and returns its length, or 0. Also after vfork. */
size_t io_paths_for_exec(char *buffer, size_t capacity);
