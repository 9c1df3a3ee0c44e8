/* What the lifecycle tells the GPU part. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

void gpu_process_starts(bool forked);
void gpu_image_ends(void);
