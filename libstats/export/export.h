/* The writers of the formats that other programs read. */
#pragma once

#include "base/output.h"
#include "view/changes.h"

void json_write(struct output *output, const struct view *view);
void csv_write(struct output *output, const struct view *view);
void folded_write(struct output *output, const struct view *view);
void pprof_write(struct output *output, const struct view *view);
void trace_write(struct output *output, const struct view *view);
void prometheus_write(struct output *output, const struct view *view);
void rprof_write(struct output *output, const struct view *view);
void diff_write_json(struct output *output, const struct view views[SIDES]);
