/*
 * A launched program cannot share the terminal with the screen. It writes to a terminal of its own
 * instead, whose output is kept in a file and replayed once the screen has closed.
 */
#pragma once

#include <stddef.h>

struct capture;

/* NULL after a complaint. */
struct capture *capture_new(void);
void capture_free(struct capture *capture);

/* In the program. */
void capture_redirect(const struct capture *capture);

/* Readable when there is output for capture_collect(). */
int capture_fd(const struct capture *capture);
void capture_collect(struct capture *capture);

/* The last line that is not empty, or "". It lies within `buffer`. */
const char *capture_last_line(const struct capture *capture, char *buffer, size_t size);

/* Copies what has not been shown yet to the standard output. */
void capture_replay(struct capture *capture);
