/* Publishing which program the process runs. Safe in a signal handler. */
#pragma once

#include "publish/writer.h"

void image_publish_own(struct writer *writer);

/* For a program that is about to run without the agent. Becomes the latest image. */
void image_publish_unmeasured(struct writer *writer, const char *path, char *const arguments[],
                              char *const environment[], enum rprof_obstacle obstacle);
