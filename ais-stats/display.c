#include "display.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include <ais-stats/rows.h>

struct scale {
    const char *suffix;
    double next; /* how many of these make the next unit; 0 for the last */
};

static struct figure show_scaled(double value, const struct scale *scales)
{
    const struct scale *scale = scales;
    struct figure figure = {"?"};

    if (!(value >= 0 && value < (double)AIS_UNKNOWN))
        return figure;
    for (; scale->next > 0 && value >= (scale->next < 999.5 ? scale->next : 999.5); scale++)
        value /= scale->next;
    int decimals = value < 99.95 && (scale != scales || value != (double)(int)value);
    snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, value, scale->suffix);
    return figure;
}

struct figure show_bytes(double bytes)
{
    static const struct scale scales[] = {
        {" B", 1024}, {" KiB", 1024}, {" MiB", 1024}, {" GiB", 1024}, {" TiB", 1024}, {" PiB"},
    };

    return show_scaled(bytes, scales);
}

struct figure show_count(double count)
{
    static const struct scale scales[] = {{"", 1000}, {"k", 1000}, {"M", 1000}, {"G"}};

    return show_scaled(count, scales);
}

struct figure show_time(double ns)
{
    static const struct scale scales[] = {
        {" ns", 1000}, {" us", 1000}, {" ms", 1000}, {" s", 60}, {" min", 60}, {" h", 24}, {" d"},
    };

    return show_scaled(ns, scales);
}

char *show_text(const char *text, char *safe, size_t size)
{
    size_t used = 0;

    while (*text) {
        wchar_t character;
        size_t length = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
        bool valid = length <= 4;
        /* Those of no width include the ones that turn a line around. */
        bool printable = valid && wcwidth(character) > 0;

        if (used + (printable ? length : 1) >= size)
            break;
        memcpy(safe + used, printable ? text : "?", printable ? length : 1);
        used += printable ? length : 1;
        text += valid ? length : 1;
    }
    safe[used] = '\0';
    return safe;
}
