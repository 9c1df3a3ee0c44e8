#include "values.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "rprof/values.h"

struct unit {
    const char *names;
    double scale;
};

bool parse_number(const char *text, unsigned *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);

    *number = (unsigned)value;
    return isdigit((unsigned char)*text) && !*end && value <= INT_MAX;
}

bool parse_choice(const char *text, const char *choices, unsigned *position)
{
    for (*position = 0;; ++*position) {
        size_t length = strcspn(choices, "|");

        if (strlen(text) == length && strncasecmp(text, choices, length) == 0)
            return true;
        if (!choices[length])
            return false;
        choices += length + 1;
    }
}

bool parse_choices(const char *text, const char *choices, unsigned *set)
{
    for (*set = 0;; text++) {
        int length = (int)strcspn(text += strspn(text, " "), ",");
        unsigned position;
        char word[32];

        snprintf(word, sizeof(word), "%.*s", length, text);
        if (!parse_choice(word, choices, &position))
            return false;
        *set |= 1U << position;
        text += length;
        if (!*text)
            return true;
    }
}

static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double value = strtod(text, &end);
    unsigned position;

    if (!digits || end != text + digits)
        return false;
    for (end += strspn(end, " "); units->names; units++) {
        if (parse_choice(end, units->names, &position) && value * units->scale < 0x1p62) {
            *result = (uint64_t)(value * units->scale);
            return *result > 0 || value == 0;
        }
    }
    return false;
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},       {"us|µs", 1e3},   {"ms", 1e6},    {"|s|sec", 1e9},
        {"m|min", 60e9}, {"h|hr", 3600e9}, {"d", 86400e9}, {NULL},
    };

    return parse_scaled(text, units, ns);
}

bool parse_count(const char *text, uint64_t *count)
{
    static const struct unit units[] = {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {NULL}};
    char digits[64];
    size_t length = 0;

    for (; *text && length < sizeof(digits) - 1; text++)
        if (*text != ',' || strspn(text + 1, "0123456789") != 3)
            digits[length++] = *text;
    digits[length] = '\0';
    return !*text && parse_scaled(digits, units, count);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    *bytes = rprof_parse_size(text);
    return *bytes;
}

bool switch_is_on(const char *variable, bool otherwise)
{
    const char *value = getenv(variable);
    bool on;

    return value && rprof_parse_switch(value, &on) ? on : otherwise;
}
