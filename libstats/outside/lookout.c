#include "outside/lookout.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clocks.h"
#include "base/counts.h"
#include "outside/wall_clock.h"
#include "proc/proc.h"
#include "rprof/io.h"
#include "symbols/elf_file.h"

enum {
    FIRST_LOOK_NS = 100 * 1000 * 1000, /* into a process's life */
    LIMITS_PERIOD_NS = 1000 * 1000 * 1000,
};

/* Without cgo, Go's runtime starts its threads and takes its signals by itself. */
static bool is_pure_go(const struct elf_file *file)
{
    static const char import[] = "pthread_create";
    struct elf_section section = {0};
    struct elf_bytes names = elf_file_bytes(file, ".dynstr");

    return elf_file_section(file, ".go.buildinfo", &section) &&
           !(names.size && memmem(names.bytes, names.size, import, sizeof(import)));
}

static void notice_program(struct lookout *lookout, int pid)
{
    struct elf_file file;
    struct stat status;
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/exe", pid);
    if (stat(path, &status) != 0 || status.st_ino == lookout->program)
        return;
    lookout->program = status.st_ino;
    if (!elf_file_open(&file, open(path, O_RDONLY | O_CLOEXEC), &status))
        return;
    lookout->is_bypassed = is_pure_go(&file);
    elf_file_close(&file);
}

static void look_at_threads(struct lookout *lookout, struct segment *segment)
{
    lookout->clock->wrappers.segment = segment;
    lookout->clock->bypasses_agent = lookout->is_bypassed && lookout->clock->subject.symbolizer;
    wall_clock_look(lookout->clock);
}

/* Most programs make all their calls through the agent, and need only a rare look to show that. */
static bool needs_many_looks(const struct lookout *lookout)
{
    const struct wall_clock *clock = lookout->clock;

    return clock && clock->subject.symbolizer &&
           (lookout->is_bypassed || clock->sighted_ns + SECOND / 2 > clock->looked_ns);
}

bool lookout_look(struct lookout *lookout, struct segment *segment)
{
    if (!needs_many_looks(lookout))
        return false;
    look_at_threads(lookout, segment);
    return true;
}

static bool may_have_mappings(struct segment *segment)
{
    struct snapshot *snapshot;
    struct rprof_mapping mapping;
    bool found = false;

    if (snapshot_take_only(segment, RPROF_MAPPINGS, &snapshot) != AIS_OK)
        return false;
    for (struct cursor at = {0};
         !found && snapshot_next(snapshot, RPROF_MAPPINGS, &at, &mapping, sizeof(mapping));)
        found = !mapping.bytes || mapping.examined_bytes < mapping.bytes;
    snapshot_free(snapshot);
    return found;
}

/* A file's place, which may be taken from a smaller one; or NULL. */
static struct sighted_file *file_of(struct sightings *seen, const char *path, uint64_t bytes)
{
    struct sighted_file *smallest = seen->files;

    for (size_t i = 0; i < seen->file_count; i++) {
        if (strcmp(seen->files[i].path, path) == 0)
            return &seen->files[i];
        if (seen->files[i].resident_bytes < smallest->resident_bytes)
            smallest = &seen->files[i];
    }

    char *copy = strdup(path);

    if (copy && seen->file_count < MOST_SIGHTED_FILES &&
        array_grow(&seen->files, seen->file_count, sizeof(*seen->files))) {
        smallest = &seen->files[seen->file_count++];
    } else if (copy && smallest && seen->file_count && smallest->resident_bytes < bytes) {
        free(smallest->path);
    } else {
        free(copy);
        return NULL;
    }
    *smallest = (struct sighted_file){copy};
    return smallest;
}

static void free_files(struct sightings *seen)
{
    for (size_t i = 0; i < seen->file_count; i++)
        free(seen->files[i].path);
    free(seen->files);
}

/* In smaps each line of maps is followed by counts, whose names are capitalised. */
static void read_resident(struct sightings *now, FILE *smaps)
{
    char line[PATH_MAX + 128], path[PATH_MAX] = "";

    while (fgets(line, sizeof(line), smaps)) {
        uint64_t bytes = strncmp(line, "Rss:", 4) == 0 ? strtoull(line + 4, NULL, 10) * 1024 : 0;
        struct sighted_file *file = bytes && *path ? file_of(now, path, bytes) : NULL;
        const char *slash = strchr(line, '/');

        if (file)
            file->resident_bytes += bytes;
        else if (*line < 'A' || *line > 'Z')
            snprintf(path, sizeof(path), "%.*s", slash ? (int)strcspn(slash, "\n") : 0,
                     slash ? slash : "");
    }
}

static void look_at_files(struct sightings *seen, int pid)
{
    struct sightings now = {0};
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/smaps", pid);

    FILE *smaps = fopen(path, "re");

    if (!smaps)
        return;
    read_resident(&now, smaps);
    fclose(smaps);
    for (size_t i = 0; i < now.file_count; i++) {
        struct sighted_file *peak = file_of(seen, now.files[i].path, now.files[i].resident_bytes);

        if (peak && peak->resident_bytes < now.files[i].resident_bytes)
            peak->resident_bytes = now.files[i].resident_bytes;
    }
    free_files(&now);
}

void lookout_poll(struct lookout *lookout, int pid, struct segment *segment,
                  struct symbolizer *symbolizer, uint64_t *last_turn_ns)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);
    bool is_young = now_on(CLOCK_REALTIME) < segment_header(segment)->realtime_ns + FIRST_LOOK_NS;

    if (!proc_is_usable())
        return;
    notice_program(lookout, pid);
    if (!lookout->clock && (lookout->is_bypassed || !is_young))
        lookout->clock = wall_clock_new(pid, symbolizer, is_young ? now_ns : 0);
    if (is_young)
        return;
    if (lookout->clock && now_ns >= lookout->threads_due_ns && !needs_many_looks(lookout)) {
        uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

        /* By CPU time, lest a reader that was preempted stay away for long. */
        look_at_threads(lookout, segment);
        lookout->threads_due_ns =
            now_ns + (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * PACE_REST_FACTOR;
    }
    if ((now_ns = now_on(CLOCK_MONOTONIC)) >= lookout->files_due_ns) {
        uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);

        if (may_have_mappings(segment))
            look_at_files(&lookout->sightings, pid);
        *last_turn_ns = (*last_turn_ns > now_ns ? *last_turn_ns : now_ns) +
                        (now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * PACE_REST_FACTOR;
        lookout->files_due_ns = *last_turn_ns;
    }
    if ((now_ns = now_on(CLOCK_MONOTONIC)) >= lookout->limits_due_ns) {
        struct cpu_limits limits = cpu_limits_of(pid);

        if (limits.cpus > 0)
            lookout->sightings.limits = limits;
        lookout->limits_due_ns = now_ns + LIMITS_PERIOD_NS;
    }
}

void lookout_describe(struct lookout *lookout, struct ais_profile *profile, ais_id process)
{
    const struct ais_process *row = ais_profile_row(profile, AIS_PROCESSES, process);

    if (!row || !lookout->clock || !(lookout->clock->sighted_ns || lookout->is_bypassed))
        return;

    uint64_t agents_ns = row->sampled_cpu_ns;

    wall_clock_describe(lookout->clock, profile, process, false);
    if (row->sampled_cpu_ns == agents_ns)
        return;

    struct ais_sample key = {process, symbolizer_push_marker(profile, 0, MARKER_UNSAMPLED)};
    struct ais_sample *unsampled =
        profile_edit(profile, AIS_SAMPLES, profile_find(profile, AIS_SAMPLES, &key));

    unsampled->cpu_ns = count_difference(unsampled->cpu_ns, row->sampled_cpu_ns - agents_ns);
}

void lookout_free(struct lookout *lookout)
{
    wall_clock_free(lookout->clock);
    free_files(&lookout->sightings);
}
