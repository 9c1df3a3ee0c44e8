/* The reports that a person reads in a terminal. */
#pragma once

#include "base/output.h"
#include "view/changes.h"

void text_write(struct output *output, const struct view *view);
void diff_write_text(struct output *output, const struct view views[SIDES]);
