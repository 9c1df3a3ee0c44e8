#include "live/frame.h"

#include <curses.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/waits.h>
#include <ais-stats/words.h>

enum {
    CELL_WIDTH = 10,
    METER_WIDTH = 35,
    LABEL_WIDTH = 8,
    LEAST_NAME_WIDTH = 24,
    LINES_FOR_EACH_CAUSE = 16,    /* of the screen */
    NOTE_COLOR = METER_COUNT + 1, /* the meters' pairs come before it */
    MOST_COLUMNS = 1024,
};

void frame_init_colors(void)
{
    static const short colors[] = {COLOR_GREEN, COLOR_MAGENTA, COLOR_CYAN, COLOR_RED, COLOR_YELLOW};

    start_color();
    use_default_colors();
    for (int pair = 1; pair <= NOTE_COLOR; pair++)
        init_pair((short)pair, colors[pair - 1], -1);
}

void frame_record(struct frame *frame, const struct interval *interval)
{
    frame->interval = *interval;
    if (!interval->change)
        return;
    const struct ais_totals *totals = ais_profile_totals(interval->change);
    size_t slot = frame->intervals++ % HISTORY;

    frame->history[READ_METER][slot] = (double)totals->read.bytes / interval->seconds;
    frame->history[WRITE_METER][slot] = (double)totals->write.bytes / interval->seconds;
    frame->history[CPU_METER][slot] = percent_of(totals->cpu_ns, interval->seconds);
    frame->history[WAIT_METER][slot] = percent_of(totals->storage_wait_ns, interval->seconds);
}

static int room_left(void)
{
    return COLS - 1 - getcurx(stdscr);
}

static bool has_utf8(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Adds as much of untrusted text as fits on the line. */
static void put(attr_t style, const char *text)
{
    char safe[MOST_COLUMNS];

    if (room_left() <= 0)
        return;
    ais_printable(safe, sizeof(safe), text, (unsigned)room_left());
    for (char *at = safe; !has_utf8() && *at; at++)
        if (*at & 0x80)
            *at = '?';
    attrset(style);
    addnstr(safe, has_utf8() ? -1 : room_left());
}

__attribute__((format(printf, 2, 3))) static void put_format(attr_t style, const char *format, ...)
{
    char text[MOST_COLUMNS];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    put(style, text);
}

static void draw_title(const struct frame *frame)
{
    const struct ais_profile *whole = frame->interval.whole;
    const struct ais_run *run = whole ? ais_profile_row(whole, AIS_RUNS, 1) : NULL;

    move(0, 0);
    put(A_BOLD, "ais-stats  ");
    if (frame->paused)
        put(A_REVERSE, " paused ");
    if (!run)
        return;
    put_format(A_NORMAL, " %u running  ", count_running(whole));
    if (frame->options->mode == WATCH_ALL)
        put_format(A_NORMAL, "all measured processes on %s", run->host);
    else
        put_format(A_NORMAL, "%s  %s", ais_duration(ais_profile_totals(whole)->elapsed_ns).text,
                   run->command);
}

/* The newest interval is on the right. Percentages are scaled to at least 100. */
static void draw_sparkline(const struct frame *frame, enum meter meter)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", ".", ",", ":", "-", "=", "+", "*", "#"};
    const char *const *levels = has_utf8() ? blocks : plain;
    const double *history = frame->history[meter];
    size_t room = room_left() < HISTORY ? (size_t)(room_left() > 0 ? room_left() : 0) : HISTORY;
    size_t first = frame->intervals > room ? frame->intervals - room : 0;
    double top = meter >= CPU_METER ? 100 : 1;

    for (size_t i = first; i < frame->intervals; i++)
        top = history[i % HISTORY] > top ? history[i % HISTORY] : top;
    attrset(COLOR_PAIR(meter + 1));
    for (size_t i = first; i < frame->intervals; i++)
        addstr(levels[history[i % HISTORY] > 0 ? 1 + (int)(history[i % HISTORY] / top * 7) : 0]);
}

static void draw_meter(const struct frame *frame, enum meter meter)
{
    static const char *const names[] = {"read", "write", "cpu", "wait"};
    const struct interval *interval = &frame->interval;
    const struct ais_totals *totals = ais_profile_totals(interval->change);
    double value = frame->history[meter][(frame->intervals - 1) % HISTORY];
    const struct ais_io *io = meter == READ_METER ? &totals->read : &totals->write;
    double seconds = is_outside_only(interval->whole) ? -1 : interval->seconds;

    move(1 + (int)meter, 0);
    put_format(A_BOLD | COLOR_PAIR(meter + 1), "%-6s", names[meter]);
    if (meter >= CPU_METER)
        put_format(A_NORMAL, "%10.0f%%  %s", value,
                   meter == CPU_METER ? "of a core" : "on storage");
    else
        put_format(A_NORMAL, "%9s/s  %s op/s", ais_bytes(per_second(io->bytes, seconds)).text,
                   ais_count(per_second(io->ops, seconds)).text);
    if (move(1 + (int)meter, METER_WIDTH) == OK)
        draw_sparkline(frame, meter);
}

static void draw_note(int *y, const char *label, const char *text)
{
    if (!*text || *y >= LINES - 1)
        return;
    move((*y)++, 0);
    put_format(A_BOLD | COLOR_PAIR(NOTE_COLOR), "%-*s", LABEL_WIDTH, label);
    put(A_NORMAL, text);
}

/* A sentence loses its end, where a path would lose its middle. */
static void draw_sentence(int *y, const char *label, char *text)
{
    int room = COLS - 1 - LABEL_WIDTH;

    if (room > (int)strlen("...") && (size_t)room < strlen(text)) {
        char *end = text + room - strlen("...");

        while (end > text && *end != ' ')
            end--;
        memcpy(end, "...", sizeof("..."));
    }
    draw_note(y, label, text);
}

/* The verdict's lines are in order of time. A cause may take two lines, since it ends in its place.
 */
static void draw_verdict(int *y, const struct ais_profile *profile)
{
    int left = LINES / LINES_FOR_EACH_CAUSE, top = *y;
    size_t room = COLS - 1 > LABEL_WIDTH ? (size_t)(COLS - 1 - LABEL_WIDTH) : 0;
    char text[MOST_COLUMNS];

    for (ais_id id = 1; left && id <= ais_profile_count(profile, AIS_VERDICT); id++) {
        const struct ais_verdict_line *line = ais_profile_row(profile, AIS_VERDICT, id);

        if (line->idle)
            continue;
        if (*y == top) {
            move((*y)++, 0);
            put_format(A_BOLD, "Where the %s went", ais_duration(line->whole_ns).text);
        }

        const char *rest = strlen(line->text) > room ? memrchr(line->text, ' ', room) : NULL;

        snprintf(text, sizeof(text), "%.*s", rest ? (int)(rest - line->text) : MOST_COLUMNS - 1,
                 line->text);
        draw_sentence(y, ais_percent(line->time_ns, line->whole_ns).text, text);
        snprintf(text, sizeof(text), "%s", rest ? rest + 1 : "");
        draw_sentence(y, "", text);
        left--;
    }
}

static void draw_notes(const struct frame *frame, int *y)
{
    const struct ais_finding *finding = ais_profile_row(frame->interval.whole, AIS_FINDINGS, 1);
    char text[MOST_COLUMNS];

    draw_verdict(y, frame->interval.whole);
    if (finding) {
        snprintf(text, sizeof(text), "%s: %s", finding->id, finding->message);
        draw_sentence(y, "finding", text);
    }
    list_gaps(frame->interval.whole, text, sizeof(text));
    draw_note(y, "gaps", text);
    if (frame->capture)
        draw_note(y, "output", capture_last_line(frame->capture, text, sizeof(text)));
}

static void draw_line(int y, const struct pane_line *line, attr_t style)
{
    int width = line->cells[CELLS - 1][0] ? CELL_WIDTH - 1 : CELL_WIDTH;

    move(y, 0);
    /* A narrow screen gives up the last figures rather than the name. */
    for (int cell = 0;
         cell < CELLS && line->cells[cell][0] && (!cell || room_left() >= width + LEAST_NAME_WIDTH);
         cell++)
        put_format(strcmp(line->cells[cell], "0") == 0 ? A_DIM : style, " %*s", width - 1,
                   line->cells[cell]);
    put(style, "  ");
    put(style, line->name);
}

static void draw_pane(enum pane pane, const struct selection *selection, struct pane_rows rows,
                      int y, int first, int count)
{
    struct pane_line heading = pane_heading(pane, selection);

    snprintf(heading.name, sizeof(heading.name), "%s (%zu)", pane_title(pane), rows.count);
    draw_line(y, &heading, A_REVERSE);
    mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
    for (int i = 0; i < count; i++) {
        struct pane_line line = pane_format(pane, selection, rows.rows[first + i].row);
        draw_line(y + 1 + i, &line, A_NORMAL);
    }
}

static void draw_panes(struct frame *frame, int y)
{
    const struct interval *interval = &frame->interval;
    struct selection selection = {
        frame->options,    frame->totals ? interval->whole : interval->change,
        interval->seconds, frame->totals,
        frame->sort,       frame->filter,
    };
    bool all = frame->pane == ALL_PANES;
    enum pane first = all ? 0 : frame->pane, end = all ? PANE_COUNT : frame->pane + 1;
    struct pane_rows rows[PANE_COUNT] = {0};
    int shown[PANE_COUNT] = {0}, room = LINES - 1 - y - (int)(end - first);

    for (enum pane pane = first; pane < end; pane++)
        rows[pane] = pane_select(pane, &selection);
    /* The lines are dealt out in turn, so a short table leaves its share to the others. */
    for (int round = 0; round < LINES; round++) {
        for (enum pane pane = first; pane < end && room > 0; pane++) {
            bool has_more = (size_t)shown[pane] < rows[pane].count;

            shown[pane] += has_more;
            room -= has_more;
        }
    }

    int hidden = all ? 0 : (int)rows[first].count - shown[first];
    frame->scroll = frame->scroll < 0 ? 0 : frame->scroll > hidden ? hidden : frame->scroll;
    for (enum pane pane = first; pane < end; pane++) {
        if (y < LINES - 1)
            draw_pane(pane, &selection, rows[pane], y, frame->scroll, shown[pane]);
        y += 1 + shown[pane];
        free(rows[pane].rows);
    }
}

static void put_key(const char *key, const char *meaning, const char *state)
{
    put(A_REVERSE, key);
    put_format(A_NORMAL, " %s%s%s  ", meaning, *state ? ":" : "", state);
}

static void draw_keys(const struct frame *frame)
{
    static const char *const sorts[] = {"time", "bytes", "ops", "errors", "name"};

    move(LINES - 1, 0);
    if (frame->typing) {
        put_key("Enter", "keep", "");
        put_key("Esc", "clear", "");
        put_format(A_BOLD, "filter: %s_", frame->filter);
        return;
    }
    put_key("q", frame->options->mode == LAUNCH ? "close" : "quit", "");
    put_key(frame->pane == ALL_PANES ? "1-6" : "0", frame->pane == ALL_PANES ? "zoom" : "all", "");
    put_key("s", "sort", sorts[frame->sort]);
    put_key("/", "filter", frame->filter);
    put_key("t", frame->totals ? "rates" : "totals", "");
    put_key("Space", frame->paused ? "resume" : "pause", "");
}

void frame_draw(struct frame *frame)
{
    int y = 1 + METER_COUNT;

    erase();
    draw_title(frame);
    if (frame->interval.change && LINES > y) {
        for (enum meter meter = 0; meter < METER_COUNT; meter++)
            draw_meter(frame, meter);
        draw_notes(frame, &y);
        draw_panes(frame, y);
    }
    draw_keys(frame);
    refresh();
}
