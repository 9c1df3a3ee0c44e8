/* Trying every pattern on every file, and naming the files or folders where one costs time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/patterns.h"
#include "analysis/rules.h"
#include "rprof/names.h"
#include "symbols/naming.h"

enum {
    DECODER_DEPTH = 2,     /* in a library's named functions, from the read */
    SLOWEST_DECODER = 500, /* times as long as the reads */
};

/* One pattern in one folder. */
struct tally {
    struct evidence all;
    struct evidence worst;
    ais_id worst_file;
};

static void add_evidence(struct tally *tally, ais_id file, const struct evidence *evidence)
{
    count_add(&tally->all.files, evidence->files);
    count_add(&tally->all.ops, evidence->ops);
    count_add(&tally->all.bytes, evidence->bytes);
    count_add(&tally->all.time_ns, evidence->time_ns);
    count_add(&tally->all.faults, evidence->faults);
    count_add(&tally->all.doubts, evidence->doubts);
    if (!tally->worst_file || evidence->time_ns > tally->worst.time_ns) {
        tally->worst = *evidence;
        tally->worst_file = file;
    }
}

static bool try_pattern(const struct pattern *pattern, const struct ais_file *file,
                        const file_overlap overlaps, struct evidence *evidence)
{
    const struct ais_io *io = pattern->op == AIS_OP_WRITE ? &file->write : &file->read;
    const struct overlap *overlap = &overlaps[pattern->op == AIS_OP_WRITE];

    if (pattern->op != AIS_OP_STAT &&
        (!io->ops || (pattern->cured_by_depth && overlap->deep_ops > io->ops / 2)))
        return false;
    return pattern->shows(file, pattern->op, evidence);
}

/* `overlaps` makes the times those of threads, as every stake is. */
static void gather(const struct survey *survey, file_overlap *overlaps, struct tally *tallies)
{
    for (ais_id id = ais_profile_count(survey->profile, AIS_FILES); id; id--) {
        struct ais_file file =
            *(const struct ais_file *)ais_profile_row(survey->profile, AIS_FILES, id);
        uint32_t folder = survey->folder_of[id];
        struct evidence evidence;

        /* From outside, a file has a time but no counts. */
        if (folder <= PYTHON_MODULES || file.kind == AIS_KIND_DIRECTORY ||
            file.read.ops == AIS_UNKNOWN || file.write.ops == AIS_UNKNOWN)
            continue;
        file.read.time_ns = count_difference(file.read.time_ns, overlaps[id][0].hidden_ns);
        file.write.time_ns = count_difference(file.write.time_ns, overlaps[id][1].hidden_ns);
        for (size_t i = 0; i < pattern_count; i++) {
            if (try_pattern(&patterns[i], &file, overlaps[id], &evidence))
                add_evidence(&tallies[folder * pattern_count + i], id, &evidence);
        }
    }
}

static bool is_under(const struct ais_profile *profile, ais_id stack, ais_id function)
{
    for (const struct ais_frame *frame; (frame = ais_profile_row(profile, AIS_FRAMES, stack));
         stack = frame->caller) {
        const struct ais_location *line = ais_profile_row(profile, AIS_LOCATIONS, frame->location);

        if (line && line->function == function)
            return true;
    }
    return false;
}

static bool is_decoding(const struct survey *survey, const struct ais_sample *sample,
                        const struct suspect *suspect)
{
    return suspect->function && !sample->op && !sample->cause &&
           survey->sites[sample->stack].location == suspect->site &&
           is_under(survey->profile, sample->stack, suspect->function);
}

/* No file stands for the whole folder. A sample names none once its line has used too many. */
static bool is_suspect(const struct survey *survey, const struct ais_sample *sample,
                       const void *context)
{
    const struct suspect *suspect = context;

    if (is_decoding(survey, sample, suspect))
        return true;
    if (sample->op > AIS_OP_WAIT || !(suspect->ops >> sample->op & 1))
        return false;
    if (suspect->file)
        return sample->file == suspect->file || sample->op == AIS_OP_WAIT;
    return !sample->file || survey->folder_of[sample->file] == suspect->folder;
}

/*
 * A library that decodes a file reads it through a helper or two. So computing under the caller of
 * those is decoding, while the rest of what the user's line called may be anything.
 */
static void find_decoder(const struct survey *survey, struct suspect *suspect)
{
    const struct ais_profile *profile = survey->profile;
    const struct ais_sample *heaviest = &(struct ais_sample){0};

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (sample->io_ns > heaviest->io_ns && is_suspect(survey, sample, suspect))
            heaviest = sample;
    }
    suspect->site = survey->sites[heaviest->stack].location;
    for (ais_id stack = heaviest->stack, depth = 0;
         depth < DECODER_DEPTH && survey->sites[stack].callee;) {
        const struct ais_frame *frame = ais_profile_row(profile, AIS_FRAMES, stack);
        const struct ais_location *line = ais_profile_row(profile, AIS_LOCATIONS, frame->location);

        if (line && *library_function_name(profile, line->function)) {
            suspect->function = line->function;
            depth++;
        }
        stack = frame->caller;
    }
}

/* Of the bytes that were read again. Makes the decoder a suspect too. */
static uint64_t decoding_ns(const struct survey *survey, const struct evidence *evidence,
                            struct suspect *suspect)
{
    uint64_t sum_ns = 0;

    find_decoder(survey, suspect);
    for (ais_id id = ais_profile_count(survey->profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(survey->profile, AIS_SAMPLES, id);

        if (is_decoding(survey, sample, suspect))
            count_add(&sum_ns, sample->cpu_ns);
    }
    return count_scaled(sum_ns, evidence->faults, evidence->bytes);
}

/* Reads, then writes, by whether the user could change the code that made them. */
struct authors {
    uint64_t installed[2];
    uint64_t own[2];
};

static bool is_installed(const char *executable)
{
    return strstr(executable, "/bin/") || strstr(executable, "/sbin/") ||
           strstr(executable, "/libexec/") || starts_with(executable, "/usr/lib");
}

/* A line of the user's, a script, or code that was compiled from one. */
static bool shows_own_code(const struct survey *survey, ais_id stack)
{
    const struct site *site = &survey->sites[stack];
    const struct ais_function *blamed = location_function(survey->profile, site->location);
    const struct ais_function *leaf = frame_function(survey->profile, stack);

    return site->is_own || (blamed && blamed->kind == AIS_FRAME_INTERPRETER) ||
           (leaf && strcmp(leaf->module, JIT_MODULE) == 0);
}

static struct authors authors_of(struct diagnosis *diagnosis)
{
    const struct ais_profile *profile = diagnosis->profile;
    ais_id processes = ais_profile_count(profile, AIS_PROCESSES);
    bool *has_own_code = calloc((size_t)processes + 1, sizeof(bool));
    struct authors authors = {0};

    if (!has_own_code) {
        profile_out_of_memory(diagnosis->profile);
        return authors;
    }
    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        has_own_code[sample->process] |= shows_own_code(&diagnosis->survey, sample->stack);
    }
    for (ais_id id = 1; id <= processes; id++) {
        const struct ais_process *process = ais_profile_row(profile, AIS_PROCESSES, id);
        uint64_t *calls = has_own_code[id] || !is_installed(process->executable)
                              ? authors.own
                              : authors.installed;

        count_add(&calls[0], process->read.ops);
        count_add(&calls[1], process->write.ops);
    }
    free(has_own_code);
    return authors;
}

/* The user can neither pack the files of an archiver or a compiler, nor have them kept in memory.
 */
static bool is_excused(const struct authors *authors, const struct pattern *pattern, uint64_t calls)
{
    bool writes = pattern->op == AIS_OP_WRITE;

    return pattern->needs_own_code && authors->installed[writes] > calls / 2 &&
           authors->own[writes] < calls / 2;
}

static void judge(struct diagnosis *diagnosis, const struct pattern *pattern, uint32_t folder,
                  const struct tally *tally)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_file *worst = ais_profile_row(profile, AIS_FILES, tally->worst_file);
    const char *path = worst->path, *message = NULL;
    struct suspect suspect = {pattern->ops, folder, tally->worst_file};
    uint64_t time_ns = tally->worst.time_ns;

    if (time_ns >= tally->all.time_ns / 4 * 3)
        message = pattern->explain(profile, pattern->op, path, &tally->worst);
    if (!message && tally->all.files > 1) {
        path = profile_text(profile, diagnosis->survey.folders[folder].path);
        message = pattern->explain(
            profile, pattern->op,
            profile_format(profile, "%s files in %s", ais_count(tally->all.files).text, path),
            &tally->all);
        suspect.file = 0;
        time_ns = tally->all.time_ns;
    }
    if (!message)
        return;

    uint64_t computing_ns = pattern->decoding_remedy && suspect.file
                                ? decoding_ns(&diagnosis->survey, &tally->worst, &suspect)
                                : 0;
    uint64_t calls_ns = calls_time_uncrowded(profile, time_ns, suspect.file, pattern->op);

    diagnosis_add_cost(
        diagnosis,
        (struct ais_finding){pattern->id, message,
                             computing_ns > calls_ns ? pattern->decoding_remedy : pattern->remedy,
                             path, 0, count_sum(time_ns, computing_ns)},
        count_sum(calls_ns, computing_ns), is_suspect, suspect);
}

/* Whether the pattern's time could matter, which is quick to tell. */
static bool may_matter(const struct diagnosis *diagnosis, const struct pattern *pattern,
                       const struct tally *tally)
{
    uint64_t time_ns = tally->all.time_ns;

    return diagnosis_matters(diagnosis,
                             pattern->decoding_remedy && time_ns < AIS_UNKNOWN / SLOWEST_DECODER
                                 ? time_ns * SLOWEST_DECODER
                                 : time_ns);
}

/* A refusal takes no time, but the program did not get its data. */
static void find_refused_direct_io(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    unsigned left = MOST_OF_ONE_SORT;

    for (ais_id id = ais_profile_count(profile, AIS_FAILURES); id && left; id--) {
        const struct ais_failure *failure = ais_profile_row(profile, AIS_FAILURES, id);
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, failure->file);

        if (!file || !(file->flags & AIS_FILE_DIRECT) || failure->error != EINVAL ||
            (failure->op != AIS_OP_READ && failure->op != AIS_OP_WRITE))
            continue;

        struct suspect suspect = {1 << failure->op, NO_FOLDER, failure->file};
        const char *message =
            profile_format(profile, "The kernel refused %s direct %s%s on %s with EINVAL.",
                           ais_count(failure->count).text, ais_op_name(failure->op),
                           failure->count == 1 ? "" : "s", file->path);

        diagnosis_add(diagnosis,
                      (struct ais_finding){
                          "misaligned-direct-io", message, ALIGNMENT_REMEDY, file->path,
                          diagnosis_site(diagnosis, is_suspect, &suspect), failure->time_ns});
        left--;
    }
}

void diagnose_files(struct diagnosis *diagnosis)
{
    size_t count = diagnosis->survey.folder_count * pattern_count;
    struct tally *tallies = calloc(count, sizeof(*tallies));
    file_overlap *overlaps = overlaps_of(diagnosis->profile);
    struct authors authors = authors_of(diagnosis);

    if (tallies && overlaps) {
        gather(&diagnosis->survey, overlaps, tallies);
    } else {
        profile_out_of_memory(diagnosis->profile);
        count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        const struct pattern *pattern = &patterns[i % pattern_count];

        if (tallies[i].worst_file && !is_excused(&authors, pattern, tallies[i].all.ops) &&
            may_matter(diagnosis, pattern, &tallies[i]))
            judge(diagnosis, pattern, i / pattern_count, &tallies[i]);
    }
    free(tallies);
    free(overlaps);
    find_refused_direct_io(diagnosis);
}
