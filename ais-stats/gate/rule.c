#include "rule.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../complain.h"
#include "../values.h"

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && end[-1] == ' ')
        *--end = '\0';
    return text + strspn(text, " ");
}

static void add_choice(char *list, size_t size, const char *name, int length, const char *suffix)
{
    size_t used = strlen(list);

    snprintf(list + used, size - used, "%s%.*s%s", used ? ", " : "", length, name, suffix);
}

static bool parse_finding(struct rule *rule, const char *id, bool is_diff)
{
    char list[1024] = "any";

    rule->measure = !strcasecmp(id, "any")   ? ANY_FINDING
                    : !strcasecmp(id, "new") ? NEW_FINDING
                                             : FINDING;
    if (rule->measure == NEW_FINDING && !is_diff)
        return complain("--fail-on %s compares two runs, so it needs --diff", rule->text);
    if (rule->measure != FINDING)
        return true;
    for (unsigned i = 0; ais_finding_id(i); i++) {
        snprintf(rule->name, sizeof(rule->name), "%s", ais_finding_id(i));
        if (strcasecmp(id, rule->name) == 0)
            return true;
        add_choice(list, sizeof(list), rule->name, (int)strlen(rule->name), "");
    }
    return complain("--fail-on %s: there is no finding '%s'; choose from %s", rule->text, id, list);
}

static bool parse_figure(struct rule *rule, const char *name)
{
    char list[512] = "";
    unsigned position;

    for (rule->figure = figures; rule->figure->names; rule->figure++) {
        const char *names = rule->figure->names;
        size_t length = strcspn(names, "|");
        bool takes_name = names[length - 1] == ':';

        if (takes_name ? strncasecmp(name, names, length) == 0 && name[length]
                       : parse_choice(name, names, &position)) {
            snprintf(rule->name, sizeof(rule->name), "%s", takes_name ? name + length : "");
            return true;
        }
        add_choice(list, sizeof(list), names, (int)length, takes_name ? "NAME" : "");
    }
    return complain("--fail-on %s: there is no figure '%s'; choose from %s, or finding=ID",
                    rule->text, name, list);
}

static bool parse_amount(const char *text, enum unit unit, long double *amount)
{
    const char *end = text + strspn(text, "0123456789.");
    uint64_t value = 0;
    bool is_valid;

    if (end == text)
        return false;
    if (strcmp(end + strspn(end, " "), "%") == 0) {
        char *parsed;

        *amount = strtod(text, &parsed);
        return parsed == end;
    }
    if (unit == TIME)
        is_valid = parse_duration(text, &value);
    else if (unit == BYTES)
        is_valid = parse_size(text, &value) || strcmp(text, "0") == 0;
    else
        is_valid = parse_count(text, &value);
    *amount = value;
    return is_valid;
}

static bool parse_limit(struct rule *rule, const char *text, bool is_diff)
{
    static const char *const wanted[] = {
        [TIME] = "a time, such as 500ms or 2s",
        [BYTES] = "a size, such as 64M or 2GiB",
        [COUNT] = "a count, such as 500 or 10k",
    };
    bool has_sign = *text == '+' || *text == '-', is_percent = strchr(text, '%');

    if (!parse_amount(text + has_sign, rule->figure->unit, &rule->limit))
        return complain("--fail-on %s needs a percentage or %s, not '%s'", rule->text,
                        wanted[rule->figure->unit], text);
    if (*text == '-')
        rule->limit = -rule->limit;
    rule->measure = !is_percent           ? has_sign ? CHANGE : VALUE
                    : is_diff || has_sign ? RELATIVE_CHANGE
                                          : SHARE;
    /* Only a time can be a share of the elapsed time, which is the first figure. */
    bool can_be_share = rule->figure->unit == TIME && rule->figure != figures;
    if (!is_diff && (has_sign || (is_percent && !can_be_share)))
        return complain("--fail-on %s compares two runs, so it needs --diff; for one run, give %s",
                        rule->text, wanted[rule->figure->unit]);
    return true;
}

/* A comma before a digit is within a number. */
static size_t length_of_first(const char *text)
{
    size_t length = strcspn(text, ",");

    while (text[length] && isdigit((unsigned char)text[length + 1]))
        length += 1 + strcspn(text + length + 1, ",");
    return length;
}

bool rule_parse(const char **text, bool is_diff, struct rule *rule)
{
    const char *start = *text + strspn(*text, " ");
    size_t length = length_of_first(start);
    char words[sizeof(rule->text)];

    *rule = (struct rule){0};
    *text = start[length] ? start + length + 1 : NULL;
    if (length >= sizeof(words))
        return complain("--fail-on %.40s... is too long", start);
    snprintf(words, sizeof(words), "%.*s", (int)length, start);
    snprintf(rule->text, sizeof(rule->text), "%s", trim(words));

    char *rest = words + strcspn(words, "<>="), relation = *rest;

    if (!relation)
        return complain("--fail-on needs a rule such as 'cpu>10%%', 'elapsed>2s' or "
                        "finding=small-io, not '%s'; quote it, or the shell takes the >",
                        rule->text);
    *rest++ = '\0';
    rule->is_upper_limit = relation == '>';
    rule->includes_limit = *rest == '=';
    rest = trim(rest + rule->includes_limit);
    if (strcasecmp(trim(words), "finding") == 0)
        return relation == '='
                   ? parse_finding(rule, rest, is_diff)
                   : complain("--fail-on %s: write finding=ID or finding=any", rule->text);
    if (!parse_figure(rule, words))
        return false;
    if (relation == '=')
        return complain("--fail-on %s: compare a figure by >, >=, < or <=", rule->text);
    return parse_limit(rule, rest, is_diff);
}
