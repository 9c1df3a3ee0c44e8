/* One page that needs no other file. Names reach it only as JSON, and the script sets them as text.
 */
#include "html/html.h"

#include <errno.h>

#include "export/export.h"
#include "profile/samples.h"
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

/* Up to the members of the data that every page has. */
static void begin_page(struct json *json, const struct view *view)
{
    output_text(json->output, head);
    output_text(json->output, html_style);
    output_text(json->output, "</style>\n");
    output_text(json->output, html_body);
    output_text(json->output, "<script type=\"application/json\" id=\"data\">");
    json_open(json, '{');
    json_string(json_key(json, "version"), ais_version());
    json_string(json_key(json, "licence"), html_chart_licence);
    json_count(json_key(json, "top"), view->options.top);
    json_bool(json_key(json, "byName"), view->options.sort == AIS_SORT_NAME);
    json_bool(json_key(json, "grouped"), view->options.group_by_directory);
    json_bool(json_key(json, "filtered"), view->excluded);
}

static void end_page(struct json *json)
{
    json_close(json, '}');
    output_text(json->output, "</script>\n<script>\n");
    output_text(json->output, html_chart_script);
    output_text(json->output, "\n</script>\n<script>\n");
    output_text(json->output, html_script);
    output_text(json->output, "</script>\n</html>\n");
}

void html_write(struct output *output, const struct view *view)
{
    struct json json = {output, 1, .in_html = true};

    begin_page(&json, view);
    write_job(&json, view);
    html_write_tables(&json, view);
    html_write_plots(&json, view);
    end_page(&json);
}

void diff_write_html(struct output *output, const struct view views[SIDES])
{
    struct json json = {output, 1, .in_html = true};

    begin_page(&json, views);
    diff_write_value(json_key(&json, "diff"), views);
    json_open(json_key(&json, "sides"), '[');
    for (const struct view *view = views; view < views + SIDES; view++) {
        json_open(&json, '{');
        json_string(json_key(&json, "command"), view_command(view));
        json_bool(json_key(&json, "waits"), profile_has_waits(view->profile));
        html_write_flame(json_key(&json, "flame"), view, NULL);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    end_page(&json);
}
