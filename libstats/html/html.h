/* The report as one web page. */
#pragma once

#include "export/json.h"
#include "view/changes.h"

void html_write(struct output *output, const struct view *view);
void diff_write_html(struct output *output, const struct view views[SIDES]);

/* Members of the JSON object from which the page draws: "totals", "interfaces" and "tables". */
void html_write_tables(struct json *json, const struct view *view);

/* "flame", "series" and "spans". */
void html_write_plots(struct json *json, const struct view *view);

/* The value of "flame". */
void html_write_flame(struct json *json, const struct view *view);
