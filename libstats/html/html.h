/* The report as one web page. */
#pragma once

#include "export/json.h"
#include "view/changes.h"

void html_write(struct output *output, const struct view *view);
void diff_write_html(struct output *output, const struct view views[SIDES]);

/* Members of the JSON object from which the page draws: "totals", "interfaces" and "tables". */
void html_write_tables(struct json *json, const struct view *view);

/* "span", "flame", "log", "series" and "spans". */
void html_write_plots(struct json *json, const struct view *view);

/* The value of "flame". `leaves`, which may be NULL, is given the node of each sample. */
void html_write_flame(struct json *json, const struct view *view, uint32_t *leaves);

/* The value of "log". */
void html_write_log(struct json *json, const struct view *view, const uint32_t *leaves);
