/* The gaps for processes that were not measured. */
#pragma once

#include "profile/builder.h"
#include "rprof/process.h"

/* What keeps the agent out of a program, or out of the one that a process runs now. */
enum rprof_obstacle program_obstacle(const char *path);
enum rprof_obstacle process_obstacle(int pid);

/* With RPROF_NO_OBSTACLE: the agent did not start, and we do not know why. */
void gap_for_obstacle(struct ais_profile *profile, unsigned obstacle, const char *program);

void gap_for_silent_exec(struct ais_profile *profile, const char *earlier_program);
void gap_for_no_segment(struct ais_profile *profile, const char *directory, int error);

/* From the present error message. */
void gap_for_damage(struct ais_profile *profile);
