/* Drawing one frame of the screen. */
#pragma once

#include "live/capture.h"
#include "live/panes.h"

enum meter {
    READ_METER,
    WRITE_METER,
    CPU_METER,
    WAIT_METER,
    METER_COUNT,
};

enum {
    HISTORY = 256,
    ALL_PANES = PANE_COUNT,
};

struct frame {
    const struct options *options;
    const struct capture *capture; /* may be NULL */
    struct interval interval;      /* its `change` is NULL before the first */
    double history[METER_COUNT][HISTORY];
    size_t intervals;

    unsigned pane; /* enum pane, or ALL_PANES */
    int scroll;
    enum ais_sort sort;
    bool totals;
    bool paused;
    bool typing;
    char filter[64];
};

void frame_init_colors(void);
void frame_record(struct frame *frame, const struct interval *interval);
void frame_draw(struct frame *frame);
