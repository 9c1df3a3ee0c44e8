/* What the AIS_STATS_* variables ask of the lifecycle. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

#include "platform/compiler.h"
#include "platform/variables.h"
#include "rprof/segment.h"

#define SETTING_PREFIX "AIS_STATS_"
#define SETTING_DIRECTORY "AIS_STATS_DIR"

struct settings {
    bool enabled;
    bool keep;
    bool children;
    bool memory;
    uint32_t cap_bytes;
    uint64_t run_ids[RPROF_MAX_RUNS];
    const char *directory;          /* absolute */
    const char *relative_directory; /* as it was given, if it was not absolute */
    const char *agent_path;         /* absolute; NULL if it is not known */
};

extern INTERNAL struct settings settings;

void settings_load(void);
/* Once there is a segment to say it in. */
void settings_report_faults(void);
