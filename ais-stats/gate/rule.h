/* One rule of --fail-on, as it was typed. */
#pragma once

#include "figures.h"

enum measure {
    VALUE,           /* elapsed>2s */
    SHARE,           /* io>30% of the elapsed time, outside a diff */
    CHANGE,          /* elapsed>+2s, in a diff */
    RELATIVE_CHANGE, /* cpu>10%, in a diff */
    FINDING,         /* finding=small-io */
    ANY_FINDING,
    NEW_FINDING,
};

struct rule {
    char text[256];
    char name[256]; /* of a finding, a phase or a counter */
    enum measure measure;
    const struct figure *figure;
    bool is_upper_limit; /* > or >= */
    bool includes_limit; /* >= or <= */
    long double limit;   /* in the figure's unit, or per cent */
};

/*
 * Reads the first of the rules that commas separate, and leaves `*text` at the next, or NULL.
 * Complains and returns false if it makes no sense.
 */
bool rule_parse(const char **text, bool is_diff, struct rule *rule);
