/* The steps of view_open(). False means that memory ran out. */
#pragma once

#include "view/view.h"

/* Replaces `profile` and `excluded`, and sets `members`. */
bool view_group(struct view *view);

/* Orders the listings, and sets `depths`. */
bool view_sort(struct view *view);
