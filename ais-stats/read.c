/* ais-stats --read and --diff. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "complain.h"
#include "cut.h"
#include "follow.h"
#include "gate/gate.h"
#include "modes.h"
#include "outputs.h"

static struct ais_profile *read_merged(const struct options *options, const char *const paths[],
                                       size_t count)
{
    struct ais_target_options target_options = options_for_target(options);
    struct ais_profile *profile = NULL;

    raise_descriptor_limit();
    if (!succeeded(ais_profile_read(paths, count, &target_options, &profile)))
        return NULL;
    if (succeeded(cut_as_asked(options, &profile)))
        return profile;
    ais_profile_free(profile);
    return NULL;
}

/* A saved merge keeps its gaps, so only those that name one of the present files are errors. */
static bool all_were_read(const struct options *options, const struct ais_profile *profile)
{
    bool all = true;

    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_GAPS); id++) {
        const struct ais_gap *gap = ais_profile_row(profile, AIS_GAPS, id);
        bool named = false;

        for (size_t i = 0; strcmp(gap->id, "unreadable-input") == 0 && i < options->files.count;
             i++)
            named = named || strstr(gap->message, options->files.items[i]);
        if (named)
            all = complain("%s", gap->message);
    }
    return all;
}

static bool write_report(const struct options *options, const struct ais_profile *profile,
                         const struct ais_profile *before)
{
    const struct ais_process *first = ais_profile_row(profile, AIS_PROCESSES, 1);
    struct report report = {profile, before, first ? first->pid : 0};

    signal(SIGXFSZ, SIG_IGN);
    bool files = outputs_write_files(options, &report);
    return outputs_write_streams(options, &report) && files;
}

int read_files(const struct options *options)
{
    struct ais_profile *profile =
        outputs_check(options, 0) ? read_merged(options, options->files.items, options->files.count)
                                  : NULL;
    bool written = profile && write_report(options, profile, NULL);
    bool complete = profile && all_were_read(options, profile);
    int verdict = complete ? gate_judge(options, profile, NULL) : EXIT_FAILURE;

    ais_profile_free(profile);
    return verdict || written ? verdict : EXIT_FAILURE;
}

int compare_files(const struct options *options)
{
    const char *const *paths = options->files.items;
    struct ais_profile *before = outputs_check(options, 0) ? read_merged(options, paths, 1) : NULL;
    struct ais_profile *after = before ? read_merged(options, paths + 1, 1) : NULL;
    bool written = after && write_report(options, after, before);
    int verdict = after ? gate_judge(options, after, before) : EXIT_FAILURE;

    ais_profile_free(before);
    ais_profile_free(after);
    return verdict || written ? verdict : EXIT_FAILURE;
}
