#include "gate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ais-stats/words.h>

#include "../complain.h"
#include "rule.h"

/* Two runs of one program differ by this much, which is a large percentage of a tiny run. */
enum {
    JITTER_NS = 10 * 1000 * 1000,
    JITTER_RESIDENT_BYTES = 1 << 20,
};

static int met(const struct rule *rule, const char *evidence)
{
    complain("%s is met: %s", rule->text, evidence);
    return EXIT_RULE_MET;
}

static int cannot_judge(const struct rule *rule, const char *where, const char *reason)
{
    complain("%s cannot be judged: %s%s", rule->text, where, reason);
    return EXIT_FAILURE;
}

static bool has_finding(const struct ais_profile *profile, const char *name)
{
    for (ais_id id = ais_profile_count(profile, AIS_FINDINGS); id; id--) {
        const struct ais_finding *finding = ais_profile_row(profile, AIS_FINDINGS, id);

        if (strcmp(finding->id, name) == 0)
            return true;
    }
    return false;
}

static int judge_findings(const struct rule *rule, const struct ais_profile *profile,
                          const struct ais_profile *before)
{
    char evidence[2048];

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_FINDINGS); id++) {
        const struct ais_finding *finding = ais_profile_row(profile, AIS_FINDINGS, id);
        bool is_named = rule->measure == FINDING;

        if (is_named ? strcmp(finding->id, rule->name) != 0
                     : rule->measure == NEW_FINDING && has_finding(before, finding->id))
            continue;
        snprintf(evidence, sizeof(evidence), "%s%s%s", is_named ? "" : finding->id,
                 is_named ? "" : ": ", finding->message);
        return met(rule, evidence);
    }
    return findings_lack(profile) ? cannot_judge(rule, "", findings_lack(profile)) : 0;
}

static struct ais_words words_for(const struct figure *figure, uint64_t value)
{
    return !value || figure->unit == COUNT ? ais_count(value)
           : figure->unit == TIME          ? ais_duration(value)
                                           : ais_bytes(value);
}

static bool passes_limit(const struct rule *rule, long double value)
{
    if (value == rule->limit)
        return rule->includes_limit;
    return rule->is_upper_limit ? value > rule->limit : value < rule->limit;
}

static long double percent(long double part, uint64_t whole)
{
    return whole ? 100 * part / whole : part > 0 ? INFINITY : 0;
}

/* Returns what the limit is held against, and puts it into words. */
static long double measure_run(const struct rule *rule, uint64_t value, uint64_t elapsed_ns,
                               char *evidence, size_t size)
{
    int length = snprintf(evidence, size, "%s is %s", rule->figure->title,
                          words_for(rule->figure, value).text);

    if (rule->measure == VALUE)
        return value;
    snprintf(evidence + length, size - length, ", %.1Lf%% of the elapsed %s",
             percent(value, elapsed_ns), ais_duration(elapsed_ns).text);
    return percent(value, elapsed_ns);
}

static long double measure_change(const struct rule *rule, uint64_t before, uint64_t after,
                                  char *evidence, size_t size)
{
    const struct figure *figure = rule->figure;
    long double change = (long double)after - before;
    bool is_memory = figure->which == offsetof(struct ais_totals, usage.peak_resident_bytes);
    int jitter = figure->unit == TIME ? JITTER_NS : is_memory ? JITTER_RESIDENT_BYTES : 0;
    int length = snprintf(evidence, size, "%s went from %s to %s", figure->title,
                          words_for(figure, before).text, words_for(figure, after).text);

    if (before)
        snprintf(evidence + length, size - length, " (%+.1Lf%%)", percent(change, before));
    if (rule->measure == CHANGE)
        return change;
    return change < jitter && change > -jitter ? 0 : percent(change, before);
}

static int judge_figure(const struct rule *rule, const struct ais_profile *profile,
                        const struct ais_profile *before)
{
    const struct figure *figure = rule->figure;
    bool is_change = rule->measure == CHANGE || rule->measure == RELATIVE_CHANGE;
    const char *where = before ? "in the run after, " : "";
    struct reading now = figure->read(profile, figure->which, rule->name);
    struct reading then = is_change ? figure->read(before, figure->which, rule->name) : now;
    char evidence[256];

    if (now.value == AIS_UNKNOWN)
        return cannot_judge(rule, where, now.lacks);
    if (is_change && then.lacks)
        return cannot_judge(rule, "in the run before, ", then.lacks);

    long double value =
        is_change ? measure_change(rule, then.value, now.value, evidence, sizeof(evidence))
                  : measure_run(rule, now.value, ais_profile_totals(profile)->elapsed_ns, evidence,
                                sizeof(evidence));
    bool is_met = passes_limit(rule, value);

    /* A figure that may be too low decides only if it is above the limit even so. */
    if (now.lacks && is_met != rule->is_upper_limit)
        return cannot_judge(rule, where, now.lacks);
    return is_met ? met(rule, evidence) : 0;
}

bool gate_check(const struct options *options)
{
    struct rule rule;

    for (size_t i = 0; i < options->rules.count; i++)
        for (const char *text = options->rules.items[i]; text;)
            if (!rule_parse(&text, options->mode == DIFF, &rule))
                return false;
    return true;
}

int gate_judge(const struct options *options, const struct ais_profile *profile,
               const struct ais_profile *before)
{
    struct rule rule;
    int worst = 0;

    for (size_t i = 0; i < options->rules.count; i++) {
        for (const char *text = options->rules.items[i];
             text && rule_parse(&text, before, &rule);) {
            int status = (rule.figure ? judge_figure : judge_findings)(&rule, profile, before);

            worst = status > worst ? status : worst;
        }
    }
    return worst;
}
