/* A stand-in until the page is written. */
#include "format/formats.h"

void html_write(struct output *output, const struct view *view)
{
    (void)view;
    output_text(output, "html_write is not written yet\n");
}
