/* The writers of the formats. */
#pragma once

#include "format/output.h"
#include "format/view.h"

void text_write(struct output *output, const struct view *view);
void json_write(struct output *output, const struct view *view);
void csv_write(struct output *output, const struct view *view);
void html_write(struct output *output, const struct view *view);
void folded_write(struct output *output, const struct view *view);
void pprof_write(struct output *output, const struct view *view);
void trace_write(struct output *output, const struct view *view);
void prometheus_write(struct output *output, const struct view *view);
void rprof_write(struct output *output, const struct view *view);
