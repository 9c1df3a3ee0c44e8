#include <ais-stats/words.h>

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/utf8.h"

/* How one character, or one stray byte, is shown. */
struct glyph {
    char text[12];
    unsigned length;
    unsigned width;
    unsigned source_length;
};

struct extent {
    size_t length;
    size_t width;
};

static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static unsigned width_of(uint32_t code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_unicode);
    if (!unicode)
        return 1;

    locale_t callers = uselocale(unicode);
    int width = wcwidth((wchar_t)code);

    uselocale(callers);
    return width < 0 ? 1 : width;
}

static uint32_t code_of(const char *text, unsigned length)
{
    uint32_t code = (unsigned char)text[0] & (0xff >> (length == 1 ? 1 : length + 1));

    for (unsigned i = 1; i < length; i++)
        code = code << 6 | (text[i] & 0x3f);
    return code;
}

/* Line separators, and the marks that make what follows run backwards. */
static bool reorders(uint32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct glyph glyph_at(const char *text)
{
    unsigned length = utf8_length(text);
    uint32_t code = length ? code_of(text, length) : (unsigned char)*text;
    struct glyph glyph = {.source_length = length ? length : 1};

    if (length && !utf8_is_control(text) && !reorders(code)) {
        memcpy(glyph.text, text, length);
        glyph.length = length;
        glyph.width = length == 1 ? 1 : width_of(code);
        return glyph;
    }
    if (code == '\n' || code == '\t' || code == '\r')
        snprintf(glyph.text, sizeof(glyph.text), "\\%c",
                 code == '\n'   ? 'n'
                 : code == '\t' ? 't'
                                : 'r');
    else
        snprintf(glyph.text, sizeof(glyph.text), length > 1 ? "\\u%04x" : "\\x%02x", code);
    glyph.width = glyph.length = strlen(glyph.text);
    return glyph;
}

static bool fits(struct extent extent, struct extent room)
{
    return extent.length <= room.length && extent.width <= room.width;
}

static struct extent plus(struct extent extent, struct glyph glyph)
{
    return (struct extent){extent.length + glyph.length, extent.width + glyph.width};
}

/* Appends glyphs while they fit, and returns the rest of the text. */
static const char *copy_glyphs(char *buffer, struct extent *used, struct extent room,
                               const char *text)
{
    while (*text) {
        struct glyph glyph = glyph_at(text);

        if (!fits(plus(*used, glyph), room))
            break;
        memcpy(buffer + used->length, glyph.text, glyph.length);
        *used = plus(*used, glyph);
        text += glyph.source_length;
    }
    buffer[used->length] = '\0';
    return text;
}

static const char *longest_tail(const char *text, struct extent room)
{
    struct extent rest = {0};
    struct glyph glyph;

    for (const char *at = text; *at; at += glyph.source_length)
        rest = plus(rest, glyph = glyph_at(at));
    for (; !fits(rest, room); text += glyph.source_length) {
        glyph = glyph_at(text);
        rest = (struct extent){rest.length - glyph.length, rest.width - glyph.width};
    }
    return text;
}

unsigned ais_printable(char *buffer, size_t capacity, const char *text, unsigned columns)
{
    struct extent room = {capacity - 1, columns ? columns : UINT_MAX}, used = {0};

    if (!capacity)
        return 0;
    if (!*copy_glyphs(buffer, &used, room, text) || room.length < 8 || room.width < 8)
        return used.width;

    /* The end of a path says more than its start. */
    used = (struct extent){0};
    text = copy_glyphs(buffer, &used, (struct extent){room.length / 3, room.width / 3}, text);
    copy_glyphs(buffer, &used, room, "...");
    text = longest_tail(text, (struct extent){room.length - used.length, room.width - used.width});
    copy_glyphs(buffer, &used, room, text);
    return used.width;
}
