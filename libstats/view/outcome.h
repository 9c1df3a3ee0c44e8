/* How processes ended, in the words of the text report and the page. */
#pragma once

#include <ais-stats/words.h>

#include "base/buffer.h"
#include "view/view.h"

/* "running", "exited 7", "killed by SIGKILL". */
struct ais_words outcome_of(const struct ais_process *process);

/*
 * Adds "3 of 8 ranks failed: rank 5 killed by SIGSEGV; ranks 0, 2 exited 7.", with the earliest
 * failure first; or nothing.
 */
void outcome_add_failures(struct buffer *text, const struct view *view);
