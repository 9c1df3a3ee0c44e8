#include "live/screen.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "complain.h"
#include "live/frame.h"

enum {
    ESCAPE = 27,
    DELETE = 127,
    ESCAPE_DELAY_MS = 25,
};

struct screen {
    FILE *keyboard;
    SCREEN *terminal; /* NULL until it starts */
    bool began_in_foreground;
    struct frame frame;
};

static bool can_draw(void)
{
    int error;
    bool known = setupterm(NULL, STDOUT_FILENO, &error) == OK;
    bool able = known && cursor_address;

    if (known)
        del_curterm(cur_term);
    return able;
}

struct screen *screen_new(const struct options *options)
{
    if (!can_draw()) {
        complain("--watch cannot draw on the terminal '%s'; set TERM, or use --every 1s",
                 getenv("TERM") ? getenv("TERM") : "");
        return NULL;
    }
    struct screen *screen = calloc(1, sizeof(*screen));
    /* The standard input may be the program's data. */
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!screen || !keyboard) {
        complain("--watch has no keyboard; use --every 1s");
        free(screen);
        return NULL;
    }
    screen->keyboard = keyboard;
    screen->began_in_foreground = tcgetpgrp(STDOUT_FILENO) == getpgrp();
    screen->frame = (struct frame){.options = options, .pane = ALL_PANES, .sort = options->sort};
    return screen;
}

void screen_start(struct screen *screen, const struct capture *capture)
{
    /* The command takes these itself, so ncurses' handlers must not stay. */
    static const int signals[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH};
    struct sigaction actions[sizeof(signals) / sizeof(*signals)];

    for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
        sigaction(signals[i], NULL, &actions[i]);
    screen->terminal = newterm(NULL, stdout, screen->keyboard);
    for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
        sigaction(signals[i], &actions[i], NULL);
    if (!screen->terminal)
        return;
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (options_for_report(screen->frame.options, STDOUT_FILENO, NULL).color)
        frame_init_colors();
    screen->frame.capture = capture;
    frame_draw(&screen->frame);
}

void screen_free(struct screen *screen)
{
    if (screen && screen->terminal) {
        endwin();
        delscreen(screen->terminal);
    }
    if (screen && screen->keyboard != stdin)
        fclose(screen->keyboard);
    free(screen);
}

int screen_keyboard(const struct screen *screen)
{
    return fileno(screen->keyboard);
}

/* A job that was sent to the background leaves the terminal to the shell. */
static bool has_terminal(const struct screen *screen)
{
    return screen->terminal &&
           (!screen->began_in_foreground || tcgetpgrp(STDOUT_FILENO) == getpgrp());
}

void screen_show(struct screen *screen, const struct interval *interval)
{
    frame_record(&screen->frame, interval);
    if (has_terminal(screen) && !screen->frame.paused)
        frame_draw(&screen->frame);
}

static void type_into_filter(struct frame *frame, int key)
{
    size_t length = strlen(frame->filter);

    if (key == ESCAPE)
        frame->filter[0] = '\0';
    if (key == ESCAPE || key == '\n' || key == KEY_ENTER) {
        frame->typing = false;
    } else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (length && (frame->filter[--length] & 0xc0) == 0x80) /* within a UTF-8 character */
            continue;
        frame->filter[length] = '\0';
    } else if (key >= ' ' && key <= 0xff && length + 1 < sizeof(frame->filter)) {
        frame->filter[length] = (char)key;
        frame->filter[length + 1] = '\0';
    }
}

static void take_command(struct frame *frame, int key)
{
    int step = key == KEY_NPAGE || key == KEY_PPAGE ? LINES / 2 : 1;

    frame->paused = key == ' ' && !frame->paused;
    if (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_UP || key == KEY_PPAGE) {
        frame->scroll += key == KEY_DOWN || key == KEY_NPAGE ? step : -step;
        return;
    }
    if (key != ' ')
        frame->scroll = 0;
    if (key >= '0' && key <= '0' + PANE_COUNT)
        frame->pane = key == '0' ? ALL_PANES : (unsigned)(key - '1');
    else if (key == '\t')
        frame->pane = (frame->pane + 1) % (ALL_PANES + 1);
    else if (key == 's')
        frame->sort = (frame->sort + 1) % (AIS_SORT_NAME + 1);
    else if (key == 't')
        frame->totals = !frame->totals;
    else if (key == '/')
        frame->typing = true;
    else if (key == ESCAPE)
        frame->filter[0] = '\0';
}

bool screen_take_keys(struct screen *screen)
{
    struct pollfd keyboard = {.fd = screen_keyboard(screen), .events = POLLIN};
    struct frame *frame = &screen->frame;

    if (!screen->terminal || (poll(&keyboard, 1, 0) > 0 && (keyboard.revents & ~POLLIN)))
        return false;
    if (!has_terminal(screen) || (!keyboard.revents && !isendwin()))
        return true;
    for (int key; (key = getch()) != ERR;) {
        if (frame->typing)
            type_into_filter(frame, key);
        else if (key == 'q')
            return false;
        else if (key != KEY_RESIZE)
            take_command(frame, key);
    }
    frame_draw(frame);
    return true;
}

void screen_resize(struct screen *screen)
{
    struct winsize window;

    if (!has_terminal(screen) || ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) < 0)
        return;
    resizeterm(window.ws_row, window.ws_col);
    frame_draw(&screen->frame);
}

void screen_suspend(void)
{
    endwin();
}
