/* Words, numbers and sizes as people type them. It calls nothing, so that the agent can use it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rprof_spelling {
    const char *word; /* in lower case; NULL ends a list */
    int value;
};

static inline const struct rprof_spelling *rprof_spelled(const struct rprof_spelling *spelling,
                                                         const char *text)
{
    for (; spelling->word; spelling++) {
        size_t i = 0;

        while (text[i] &&
               (text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 32 : text[i]) == spelling->word[i])
            i++;
        if (!text[i] && !spelling->word[i])
            return spelling;
    }
    return NULL;
}

/* digits / divisor: the agent must not touch the program's floating-point flags. */
struct rprof_decimal {
    uint64_t digits;
    uint64_t divisor;
};

/* Reads a number and the spaces after it. Its digits are 0 if there is none, or it is too large. */
static inline struct rprof_decimal rprof_parse_decimal(const char **cursor)
{
    const uint64_t most = UINT64_MAX / 100;
    struct rprof_decimal number = {0, 1};
    bool fraction = false;

    for (; (**cursor >= '0' && **cursor <= '9') || (**cursor == '.' && !fraction); ++*cursor) {
        if (**cursor == '.') {
            fraction = true;
        } else if (number.digits < most && number.divisor < most) {
            number.digits = number.digits * 10 + (uint64_t)(**cursor - '0');
            number.divisor *= fraction ? 10 : 1;
        } else if (!fraction) {
            return (struct rprof_decimal){0, 1};
        }
    }
    while (**cursor == ' ')
        ++*cursor;
    return number;
}

/* yes, no, on, off, true, false or a whole number. False, with `on` unchanged, for the rest. */
static inline bool rprof_parse_switch(const char *text, bool *on)
{
    static const struct rprof_spelling words[] = {
        {"no", 0}, {"off", 0}, {"false", 0}, {"yes", 1}, {"on", 1}, {"true", 1}, {NULL},
    };
    const struct rprof_spelling *word = rprof_spelled(words, text);
    const char *end = text;
    bool above_zero = false;

    for (; *end >= '0' && *end <= '9'; end++)
        above_zero |= *end != '0';
    if (!word && (*end || end == text))
        return false;
    *on = word ? word->value : above_zero;
    return true;
}

/* 65536, 64k, 1.5M, 64MB, 64MiB: always powers of 1024. Returns 0 for anything else. */
static inline uint64_t rprof_parse_size(const char *text)
{
    static const struct rprof_spelling shifts[] = {
        {"", 0},    {"b", 0},   {"k", 10},   {"kb", 10},  {"ki", 10}, {"kib", 10}, {"m", 20},
        {"mb", 20}, {"mi", 20}, {"mib", 20}, {"g", 30},   {"gb", 30}, {"gi", 30},  {"gib", 30},
        {"t", 40},  {"tb", 40}, {"ti", 40},  {"tib", 40}, {NULL},
    };
    struct rprof_decimal number = rprof_parse_decimal(&text);
    const struct rprof_spelling *shift = rprof_spelled(shifts, text);
    unsigned __int128 bytes =
        shift ? ((unsigned __int128)number.digits << shift->value) / number.divisor : 0;

    return bytes < UINT64_MAX ? (uint64_t)bytes : UINT64_MAX;
}
