/* Where reports go: files, which are replaced atomically, and streams, which are written once. */
#pragma once

#include "options.h"

/* A profile, or with `before` a comparison. */
struct report {
    const struct ais_profile *profile;
    const struct ais_profile *before;
    int pid;      /* for %p */
    bool durable; /* files are to survive a crash of the machine */
};

/* Complains of the first output that could not be written, and changes none. */
bool outputs_check(const struct options *options, int pid);

/* Each goes on after a failure, of which it complains. */
bool outputs_write_files(const struct options *options, const struct report *report);
bool outputs_write_streams(const struct options *options, const struct report *report);

/* Whether --every, or a piped --watch, prints a line for each interval on the standard output. */
bool outputs_has_ticker(const struct options *options);
