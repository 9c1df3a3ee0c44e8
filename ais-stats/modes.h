/* What the command can do. Each returns the exit status. */
#pragma once

#include "options.h"

int launch_program(const struct options *options);
int attach_to_target(const struct options *options);
int read_files(const struct options *options);
int compare_files(const struct options *options);
int list_segments(void);
int clean_segments(void);
int serve_metrics(const struct options *options);
