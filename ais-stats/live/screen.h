/* The terminal of --watch: taking it, its keys, and giving it back. */
#pragma once

#include "live/capture.h"
#include "live/interval.h"
#include "options.h"

struct screen;

/* Checks the terminal and leaves it as it is. NULL after a complaint. */
struct screen *screen_new(const struct options *options);
void screen_free(struct screen *screen);

/* `capture` may be NULL. */
void screen_start(struct screen *screen, const struct capture *capture);
int screen_keyboard(const struct screen *screen);

/* The interval's profiles must last until the next call. */
void screen_show(struct screen *screen, const struct interval *interval);

/* Returns false if the user has left. */
bool screen_take_keys(struct screen *screen);

void screen_resize(struct screen *screen);
void screen_suspend(void);
