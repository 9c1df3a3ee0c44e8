#include "analysis/survey.h"

#include <stdlib.h>
#include <string.h>

bool sample_is_storage(const struct ais_profile *profile, const struct ais_sample *sample)
{
    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, sample->file);

    return sample->op && (!file || file->kind <= AIS_KIND_DIRECTORY);
}

struct time_split process_time(const struct ais_process *process)
{
    return time_split(process->thread_ns, process_cpu_ns(process), process->io_wait_ns,
                      process->io_cpu_ns);
}

uint64_t process_busy_ns(const struct ais_process *process)
{
    return count_or_zero(count_sum(process_time(process).cpu_ns, process->storage_wait_ns));
}

bool process_is_worker(const struct ais_profile *profile, const struct ais_process *process)
{
    const struct ais_process *parent = ais_profile_row(profile, AIS_PROCESSES, process->parent);

    if (!parent)
        return false;

    /* A script's executable is the script, but its command starts with the interpreter. */
    size_t program = strcspn(parent->command, " ");

    return (*process->executable && process->executable == parent->executable) ||
           (program && strncmp(process->command, parent->command, program + 1) == 0);
}

static void measure_time(struct survey *survey)
{
    const struct ais_profile *profile = survey->profile;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (survey->sites[sample->stack].importing)
            count_add(&survey->import_ns, sample_weight(sample, SAMPLES_OF_WORK));
    }
    for (ais_id id = ais_profile_count(profile, AIS_PROCESSES); id; id--)
        count_add(&survey->busy_ns, process_busy_ns(ais_profile_row(profile, AIS_PROCESSES, id)));
    survey->busy_ns = count_difference(survey->busy_ns, survey->import_ns);
}

bool survey_open(struct survey *survey, const struct ais_profile *profile)
{
    *survey = (struct survey){profile};
    if (!survey_folders(survey) || !survey_sites(survey) || !survey_turnstiles(survey) ||
        !survey_idleness(survey))
        return false;
    measure_time(survey);
    return true;
}

void survey_close(struct survey *survey)
{
    free(survey->folders);
    free(survey->folder_of);
    free(survey->sites);
    free(survey->threads);
    free(survey->has_children);
    free(survey->has_workers);
    free(survey->holds_lock);
    free(survey->is_turnstile);
    free(survey->first_threads);
    ais_profile_free(survey->names);
}
