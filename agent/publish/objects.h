/* Records of what is waited for and is no file. Safe in a signal handler; the writer is held. */
#pragma once

#include "publish/writer.h"
#include "rprof/waits.h"

struct object {
    enum rprof_object_kind kind; /* 0 for none */
    const char *name;
    uint64_t number;
};

/* Past a limit, the objects of one sort share a record that has its name alone. At last it is 0. */
rprof_ref object_find(struct writer *writer, struct object object);
