#include "live/live.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "clock.h"
#include "complain.h"
#include "live/capture.h"
#include "live/screen.h"
#include "live/ticker.h"
#include "outputs.h"

enum {
    MOST_ENDED_SHOWN = 2000, /* when watching everything, which never ends */
};

#define FIRST_FRAME_NS (SECOND_NS / 5)

struct live {
    const struct options *options;
    struct ais_target *target;
    struct screen *screen;   /* NULL for a ticker, and once it is closed */
    struct capture *capture; /* may be NULL */
    bool ticking;
    int wait_fd;
    struct ais_profile *whole;
    struct ais_profile *change;
    struct ais_profile *forgotten; /* the `whole` before a drain, while it is on the screen */
    uint64_t period_ns;
    uint64_t began_ns; /* this interval */
    uint64_t next_ns;
};

bool live_open(const struct options *options, struct live **result)
{
    if (!options->watch && !options->every_ns)
        return true;
    struct live *live = *result = calloc(1, sizeof(*live));
    if (!live)
        return complain("out of memory");
    setlocale(LC_CTYPE, "");
    live->options = options;
    live->ticking = outputs_has_ticker(options);
    live->period_ns = options->every_ns ? options->every_ns : SECOND_NS;
    live->wait_fd = -1;
    return live->ticking || ((live->screen = screen_new(options)) &&
                             (options->mode != LAUNCH || (live->capture = capture_new())));
}

void live_redirect_program(const struct live *live)
{
    if (live && live->capture)
        capture_redirect(live->capture);
}

static bool wait_on(int wait_fd, int fd)
{
    return epoll_ctl(wait_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

int live_start(struct live *live, struct ais_target *target, int signal_fd)
{
    if (!live)
        return signal_fd;
    live->target = target;
    live->began_ns = ais_monotonic_ns();
    live->next_ns = live->began_ns + (live->screen ? FIRST_FRAME_NS : live->period_ns);
    if (live->options->mode != LAUNCH)
        succeeded(ais_target_snapshot(target, &live->whole));
    if (!live->screen)
        return signal_fd;
    screen_start(live->screen, live->capture);
    live->wait_fd = epoll_create1(EPOLL_CLOEXEC);
    wait_on(live->wait_fd, screen_keyboard(live->screen));
    if (live->capture)
        wait_on(live->wait_fd, capture_fd(live->capture));
    return wait_on(live->wait_fd, signal_fd) ? live->wait_fd : signal_fd;
}

uint64_t live_next_ns(const struct live *live)
{
    return live && (live->screen || live->ticking) ? live->next_ns : NEVER;
}

/* The interval that `whole` ends. Its `change` is NULL after a failure. */
static struct interval end_interval(struct live *live, const struct ais_profile *whole)
{
    uint64_t now = ais_monotonic_ns();
    struct interval interval = {whole, whole, (double)(now - live->began_ns) / 1e9};

    ais_profile_free(live->change);
    live->change = NULL;
    if (live->whole) {
        ais_profile_window(live->whole, whole, &live->change);
        interval.change = live->change;
    }
    live->began_ns = now;
    return interval;
}

static void forget_ended(struct live *live)
{
    struct ais_profile *running, *ended;

    if (live->options->mode != WATCH_ALL || live->options->outputs.count || !live->whole ||
        ais_profile_count(live->whole, AIS_PROCESSES) - count_running(live->whole) <
            MOST_ENDED_SHOWN ||
        ais_target_drain(live->target, &running, &ended) != AIS_OK)
        return;
    live->forgotten = live->whole;
    live->whole = running;
    ais_profile_free(ended);
}

static void tick(struct live *live)
{
    struct ais_profile *whole;

    if (ais_target_snapshot(live->target, &whole) != AIS_OK)
        return;
    struct interval interval = end_interval(live, whole);
    if (live->screen)
        screen_show(live->screen, &interval);
    else if (interval.change)
        live->ticking = ticker_print(live->options, &interval);
    ais_profile_free(live->whole);
    ais_profile_free(live->forgotten);
    live->forgotten = NULL;
    live->whole = whole;
    forget_ended(live);
}

static void close_screen(struct live *live)
{
    if (live->screen && live->wait_fd >= 0)
        epoll_ctl(live->wait_fd, EPOLL_CTL_DEL, screen_keyboard(live->screen), NULL);
    screen_free(live->screen);
    live->screen = NULL;
}

bool live_update(struct live *live)
{
    if (!live)
        return true;
    if (live->capture)
        capture_collect(live->capture);
    if (live->screen && !screen_take_keys(live->screen))
        close_screen(live);
    if (ais_monotonic_ns() >= live->next_ns) {
        if (live->screen || live->ticking)
            tick(live);
        /* A snapshot that outlasts the period makes the next interval longer. */
        uint64_t now = ais_monotonic_ns();
        live->next_ns += ((now - live->next_ns) / live->period_ns + 1) * live->period_ns;
    }
    if (live->capture && !live->screen)
        capture_replay(live->capture);
    return live->screen || live->ticking;
}

void live_resize(struct live *live)
{
    if (live && live->screen)
        screen_resize(live->screen);
}

void live_suspend(struct live *live)
{
    if (live && live->screen)
        screen_suspend();
}

void live_end(struct live *live, const struct ais_profile *whole)
{
    if (!live)
        return;
    close_screen(live);
    if (live->ticking && whole) {
        struct interval interval = end_interval(live, whole);
        if (interval.change)
            ticker_print(live->options, &interval);
    }
    live->ticking = false;
}

void live_close(struct live *live)
{
    if (!live)
        return;
    close_screen(live);
    if (live->capture) {
        capture_collect(live->capture);
        capture_replay(live->capture);
    }
    if (live->wait_fd >= 0)
        close(live->wait_fd);
    capture_free(live->capture);
    ais_profile_free(live->forgotten);
    ais_profile_free(live->whole);
    ais_profile_free(live->change);
    free(live);
}
