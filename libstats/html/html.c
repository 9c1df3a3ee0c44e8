/* One page that needs no other file. Names reach it only as JSON, and the script sets them as text.
 */
#include "html/html.h"

#include <errno.h>

#include "view/imbalance.h"
#include "view/outcome.h"

/* Made by the build, from page/ and from Chart.js; the last two are empty if it was not found. */
extern const char html_body[], html_style[], html_script[], html_chart_script[],
    html_chart_licence[];

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>ais-stats</title>\n<style>\n";

static void write_job(struct json *json, const struct view *view)
{
    struct buffer text = {0};

    json_bool(json_key(json, "merged"), view_is_merged(view));
    json_count(json_key(json, "ranks"), view->ranks);
    outcome_add_failures(&text, view);
    json_string(json_key(json, "failures"), buffer_text(&text));
    imbalance_describe(buffer_clear(&text), view);
    json_string(json_key(json, "imbalance"), buffer_text(&text));
    if (!buffer_free(&text))
        output_fail(json->output, ENOMEM);
}

static void write_data(struct output *output, const struct view *view)
{
    struct json json = {output, 1, .in_html = true};

    json_open(&json, '{');
    json_string(json_key(&json, "version"), ais_version());
    json_string(json_key(&json, "licence"), html_chart_licence);
    json_count(json_key(&json, "top"), view->options.top);
    json_bool(json_key(&json, "grouped"), view->options.group_by_directory);
    json_bool(json_key(&json, "filtered"), view->excluded);
    write_job(&json, view);
    html_write_tables(&json, view);
    html_write_plots(&json, view);
    json_close(&json, '}');
}

void html_write(struct output *output, const struct view *view)
{
    output_text(output, head);
    output_text(output, html_style);
    output_text(output, "</style>\n");
    output_text(output, html_body);
    output_text(output, "<script type=\"application/json\" id=\"data\">");
    write_data(output, view);
    output_text(output, "</script>\n<script>\n");
    output_text(output, html_chart_script);
    output_text(output, "\n</script>\n<script>\n");
    output_text(output, html_script);
    output_text(output, "</script>\n</html>\n");
}
