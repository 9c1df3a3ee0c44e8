/* Records of what is waited for and is no file. Safe in a signal handler; the writer is held. */
#pragma once

#include "publish/writer.h"
#include "rprof/waits.h"

struct object {
    enum rprof_object_kind kind; /* 0 for none */
    const char *name;
    uint64_t number;
    /* As in the record. Of these, only the origin tells objects apart. */
    uint32_t holder_offset;
    rprof_ref origin;
    uint64_t origin_address;
};

/* The record that object_find() would give for one that has a number, if that needs no new one. */
rprof_ref object_known(struct writer *writer, struct object object);

/* Past a limit, the objects of one sort share a record that has its name alone. At last it is 0. */
rprof_ref object_find(struct writer *writer, struct object object);
