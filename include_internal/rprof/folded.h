/* The paths of the rows that stand for everything of a kind that found no room in the segment. */
#pragma once

#include "rprof/io.h"

static const char rprof_folded_names[RPROF_KINDS][24] = {
    [RPROF_KIND_UNKNOWN] = "[other paths]",       [RPROF_KIND_FILE] = "[other files]",
    [RPROF_KIND_BLOCK] = "[other block devices]", [RPROF_KIND_DIRECTORY] = "[other directories]",
    [RPROF_KIND_PIPE] = "[other pipes]",          [RPROF_KIND_SOCKET] = "[other sockets]",
    [RPROF_KIND_TERMINAL] = "[other terminals]",  [RPROF_KIND_DEVICE] = "[other devices]",
    [RPROF_KIND_OTHER] = "[other descriptors]",
};
