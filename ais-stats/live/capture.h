/*
 * A launched program cannot share the terminal with the screen. What it would write there goes to a
 * file, which never blocks it, and is replayed once the screen has closed.
 */
#pragma once

#include <stddef.h>

struct capture;

/* NULL after a complaint. */
struct capture *capture_new(void);
void capture_free(struct capture *capture);

/* In the program. */
void capture_redirect(const struct capture *capture);

/* The last line that is not empty, or "". It lies within `buffer`. */
const char *capture_last_line(const struct capture *capture, char *buffer, size_t size);

/* Copies what has not been shown yet to the standard output. */
void capture_replay(struct capture *capture);
