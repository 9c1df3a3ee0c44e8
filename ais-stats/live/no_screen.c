/* In a build without ncurses no screen can be made, so only the first two are ever called. */
#include "live/screen.h"

#include "complain.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */

struct screen *screen_new(const struct options *options)
{
    complain("this ais-stats was built without ncurses, so --watch has no screen; use --every 1s");
    return NULL;
}

void screen_free(struct screen *screen)
{
}

void screen_start(struct screen *screen, const struct capture *capture)
{
}

int screen_keyboard(const struct screen *screen)
{
    return -1;
}

void screen_show(struct screen *screen, const struct interval *interval)
{
}

bool screen_take_keys(struct screen *screen)
{
    return false;
}

void screen_resize(struct screen *screen)
{
}

void screen_suspend(void)
{
}

/* NOLINTEND(misc-unused-parameters) */
