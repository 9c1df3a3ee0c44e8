/* The report as one web page. */
#pragma once

#include "export/json.h"
#include "view/view.h"

/* "totals", "interfaces" and "tables". */
void html_write(struct output *output, const struct view *view);

/* The members of the JSON object from which the page's script draws everything. */
void html_write_tables(struct json *json, const struct view *view);

/* "flame", "series" and "spans". */
void html_write_plots(struct json *json, const struct view *view);
