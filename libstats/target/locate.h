/* Finding the segment of one running process, in whatever namespace and under whatever name. */
#pragma once

#include "segment/segment.h"

/* `root` becomes where the process's "/" is: "" for the reader's own. */
enum ais_status locate_segment(int pid, struct segment **segment, char *root, size_t root_size);
