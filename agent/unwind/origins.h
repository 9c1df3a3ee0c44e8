/* Publishing where code came from. Safe in a signal handler; the writer must be held. */
#pragma once

#include "publish/writer.h"
#include "rprof/code.h"

/* Publishes a copy of `origin`, whose texts come from writer_text(). 0 if there is no room. */
rprof_ref origin_publish(struct writer *writer, const struct rprof_origin *origin);

/* The one origin of a marker, such as "[unsampled]". 0 if there is no room. */
rprof_ref origin_marker(struct writer *writer, const char *name);
