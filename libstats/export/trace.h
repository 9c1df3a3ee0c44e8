/* What the files that write a trace share. */
#pragma once

#include "base/buffer.h"
#include "base/pool.h"
#include "export/json_fields.h"

struct trace {
    struct json json;
    const struct view *view;
    bool uses_pids;     /* else the rows' ids: pids repeat among hosts, and in time */
    struct pool lanes;  /* "PROCESS TITLE" */
    struct nest *nests; /* by lane, less one */
    struct buffer text;
    struct fields fields;
};

/* Leaves the event's object open. */
void trace_begin_event(struct trace *trace, const char *phase, const char *name, ais_id process,
                       uint64_t lane, uint64_t at_ns);

/* `what` is "process_name" or "thread_name". */
void trace_write_name(struct trace *trace, const char *what, ais_id process, uint64_t lane,
                      const char *name);

void trace_write_threads(struct trace *trace);
