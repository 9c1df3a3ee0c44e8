/*
 * The CPython in a subject, which must be open. Each of these looks for one if need be, and does
 * nothing if there is none. What has been learned is kept in `subject->python`.
 */
#pragma once

#include "outside/raw_frame.h"
#include "outside/subject.h"

/*
 * Puts the thread's Python frames, as they are now, in the place of the interpreter's own among
 * `count` native ones, innermost first. Returns how many there are then: `room` if some did not
 * fit. `task->state` must say whether the thread runs. A waiting event loop gets the coroutines
 * that it waits for in the place of its poll.
 */
size_t python_merge(struct subject *subject, const struct task *task, struct raw_frame *frames,
                    size_t count, size_t room);

/* Pushes a frame that has a `script`. The process may have ended. */
ais_id python_push(const struct python *python, struct ais_profile *profile, ais_id caller,
                   uint32_t script, uint32_t line);

/* Whether the futex is the GIL's, or of Python's locks. Then sets the cause, object and holder. */
bool python_sight_futex(struct subject *subject, const struct task *task, uint64_t futex,
                        struct sighting *sighting);

/*
 * For a poll whose stack has just been merged. What wakes an event loop may be a heartbeat, so if
 * the stack ends in a coroutine, that gives the cause.
 */
void python_sight_poll(struct subject *subject, int tid, struct sighting *sighting);

/* What follows takes NULL. */

/* After an exec. The frames that were read before keep their names. */
void python_forget_image(struct python *python);

/* Adds a gap for an interpreter that could not be read. */
void python_describe(const struct python *python, struct ais_profile *profile);
void python_free(struct python *python);
