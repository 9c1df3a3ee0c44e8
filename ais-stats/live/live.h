/* --watch and --every: a screen, or a line for each interval. Every call accepts NULL. */
#pragma once

#include "options.h"

struct live;

/* Before the program starts. `live` becomes NULL if the options ask for no live view. */
bool live_open(const struct options *options, struct live **live);

/* In the program, before its exec: keeps it off the screen's terminal. */
void live_redirect_program(const struct live *live);

/* Returns the descriptor to wait on: one that is readable when `signal_fd` is, or a key is down. */
int live_start(struct live *live, struct ais_target *target, int signal_fd);

/* When live_update() next has something to do. */
uint64_t live_next_ns(const struct live *live);

/* Handles keys, and ends the interval if it is due. Returns false once the user has left. */
bool live_update(struct live *live);

void live_resize(struct live *live);

/* Gives the terminal back; the next update takes it again. */
void live_suspend(struct live *live);

/* Closes the screen, or prints the last interval, which `whole` ends unless it is NULL. */
void live_end(struct live *live, const struct ais_profile *whole);

void live_close(struct live *live);
