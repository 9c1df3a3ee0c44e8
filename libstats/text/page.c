#include "text/page.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SECOND_NS = 1000 * 1000 * 1000,
    WIDEST_PARAGRAPH = 120,
    LONGEST_TEXT = 4 * 4096, /* a path of which every byte needs an escape */
};

struct kept_text {
    struct kept_text *next;
    char *text;
};

static const char *keep(struct page *page, const char *format, va_list arguments)
{
    struct kept_text *kept = malloc(sizeof(*kept));

    if (!kept || vasprintf(&kept->text, format, arguments) < 0) {
        free(kept);
        output_fail(page->output, ENOMEM);
        return "";
    }
    kept->next = page->kept;
    page->kept = kept;
    return kept->text;
}

const char *page_format(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    const char *text = keep(page, format, arguments);

    va_end(arguments);
    return text;
}

void page_close(struct page *page)
{
    for (struct kept_text *kept; (kept = page->kept); free(kept)) {
        page->kept = kept->next;
        free(kept->text);
    }
}

static void write_styled(struct page *page, enum style style, const char *text, size_t length)
{
    static const char *const codes[] = {
        [BOLD] = "\033[1m", [DIM] = "\033[2m", [WARNING] = "\033[33m"};
    bool styled = page->view->options.color && style != PLAIN;

    if (styled)
        output_text(page->output, codes[style]);
    output_bytes(page->output, text, length);
    if (styled)
        output_text(page->output, "\033[0m");
}

unsigned page_write(struct page *page, enum style style, const char *text, unsigned columns)
{
    char safe[LONGEST_TEXT];
    unsigned width = ais_printable(safe, sizeof(safe), text, columns);

    write_styled(page, style, safe, strlen(safe));
    return width;
}

void page_spaces(struct page *page, unsigned count)
{
    while (count--)
        output_char(page->output, ' ');
}

void page_heading(struct page *page, const char *title, const char *note)
{
    output_char(page->output, '\n');
    page_write(page, BOLD, title, 0);
    if (note)
        page_write(page, DIM, page_format(page, " (%s)", note), 0);
    output_char(page->output, '\n');
}

/* Breaks only at spaces, so that a long path stays whole, and not between "64" and "KiB". */
static size_t line_length(const char *text, size_t room)
{
    size_t length = strlen(text);

    if (length <= room)
        return length;
    for (size_t at = room, indent = strspn(text, " "); at > indent; at--) {
        if (text[at] == ' ' && !(text[at - 1] >= '0' && text[at - 1] <= '9'))
            return at;
    }
    return room + strcspn(text + room, " ");
}

void page_paragraph(struct page *page, enum style style, unsigned hanging, const char *format, ...)
{
    unsigned columns = page->view->options.columns;
    char safe[LONGEST_TEXT];
    va_list arguments;

    va_start(arguments, format);
    ais_printable(safe, sizeof(safe), keep(page, format, arguments), 0);
    va_end(arguments);

    /* In a pipe or a file, a line is what grep finds. */
    size_t width = !columns || columns <= hanging ? sizeof(safe)
                   : columns < WIDEST_PARAGRAPH   ? columns
                                                  : WIDEST_PARAGRAPH;

    for (const char *rest = safe; *rest; rest += strspn(rest, " ")) {
        unsigned indent = rest == safe ? 0 : hanging;
        size_t length = line_length(rest, width - indent);

        page_spaces(page, indent);
        write_styled(page, style, rest, length);
        output_char(page->output, '\n');
        rest += length;
    }
}

unsigned page_rows(const struct page *page, unsigned usual)
{
    if (page->view->options.top)
        return page->view->options.top;
    return page->most_rows && page->most_rows < usual ? page->most_rows : usual;
}

ais_id page_top(const struct page *page, unsigned table, unsigned usual)
{
    return view_top(page->view, table, page_rows(page, usual));
}

const char *page_counted(struct page *page, uint64_t count, const char *noun)
{
    return page_format(page, "%s %s%s", ais_count(count).text, noun, count == 1 ? "" : "s");
}

const char *page_share(struct page *page, uint64_t part, uint64_t whole)
{
    return part ? page_format(page, "%s", ais_percent(part, whole).text) : "0%";
}

const char *page_instant(struct page *page, uint64_t time_ns)
{
    return time_ns < SECOND_NS ? page_format(page, "%s", ais_duration(time_ns).text)
                               : page_format(page, "%.3f s", (double)time_ns / SECOND_NS);
}

const char *page_shown(struct page *page, uint64_t shown, uint64_t all)
{
    return shown < all ? page_format(page, "%s of %s", ais_count(shown).text, ais_count(all).text)
                       : NULL;
}

void page_sentences(struct page *page, enum style style, const char *indent,
                    void (*describe)(struct buffer *text, const struct view *view))
{
    struct buffer text = {0};

    describe(&text, page->view);
    if (text.length)
        page_paragraph(page, style, (unsigned)strlen(indent) + 2, "%s%s", indent,
                       buffer_text(&text));
    if (!buffer_free(&text))
        output_fail(page->output, ENOMEM);
}

const char *page_rank(struct page *page, const struct ais_process *process)
{
    return view_rank_of(page->view, process) < 0 ? "" : page_format(page, "%d", process->rank);
}
