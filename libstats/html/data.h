/* The members of the JSON object from which the page's script draws everything. */
#pragma once

#include "format/json.h"
#include "format/view.h"

/* "totals", "interfaces" and "tables". */
void html_write_tables(struct json *json, const struct view *view);

/* "flame", "series" and "spans". */
void html_write_plots(struct json *json, const struct view *view);
