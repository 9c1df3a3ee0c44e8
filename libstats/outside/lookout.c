#include "outside/lookout.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/array.h"
#include "base/clocks.h"
#include "proc/proc.h"
#include "rprof/io.h"

enum {
    FIRST_LOOK_NS = 100 * 1000 * 1000, /* into a process's life */
    LIMITS_PERIOD_NS = 1000 * 1000 * 1000,
};

static int by_writer(const void *left, const void *right)
{
    return compare_numbers(((const struct sighted_thread *)left)->writer,
                           ((const struct sighted_thread *)right)->writer);
}

static struct sighted_thread *thread_of(struct sightings *seen, rprof_ref writer)
{
    struct sighted_thread key = {writer}, *found = NULL;

    if (seen->thread_count)
        found = bsearch(&key, seen->threads, seen->thread_count, sizeof(key), by_writer);
    if (found || !array_grow(&seen->threads, seen->thread_count, sizeof(key)))
        return found;
    for (found = seen->threads + seen->thread_count++;
         found > seen->threads && found[-1].writer > writer; found--)
        *found = found[-1];
    *found = key;
    return found;
}

/* The file starts with the number of the call, -1 in a fault, or else "running". */
static void look_at_thread(struct sightings *seen, int pid, rprof_ref writer, uint32_t tid,
                           uint64_t span_ns)
{
    char name[32], text[32], *end;

    snprintf(name, sizeof(name), "task/%" PRIu32 "/syscall", tid);
    if (proc_read(pid, name, text, sizeof(text)) <= 0)
        return;

    long call = strtol(text, &end, 10);
    struct sighted_thread *thread = end != text && call >= 0 ? thread_of(seen, writer) : NULL;

    if (thread) {
        thread->blocked_ns += span_ns;
        thread->futex_ns += call == SYS_futex ? span_ns : 0;
    }
}

static void look_at_threads(struct sightings *seen, int pid, struct segment *segment,
                            uint64_t span_ns)
{
    struct snapshot *snapshot;
    struct rprof_writer writer;

    /* In another PID namespace its threads have other ids. */
    if (segment_header(segment)->owner.pid != (uint32_t)pid ||
        snapshot_take_only(segment, RPROF_WRITERS, &snapshot) != AIS_OK)
        return;
    for (struct cursor at = {0};
         snapshot_next(snapshot, RPROF_WRITERS, &at, &writer, sizeof(writer));) {
        if (writer.state == RPROF_WRITER_ACTIVE && !writer.call_start_ns)
            look_at_thread(seen, pid, at.ref, writer.tid, span_ns);
    }
    snapshot_free(snapshot);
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

void lookout_poll(struct lookout *lookout, int pid, struct segment *segment)
{
    uint64_t now_ns = now_on(CLOCK_MONOTONIC);

    if (now_on(CLOCK_REALTIME) < segment_header(segment)->realtime_ns + FIRST_LOOK_NS)
        return;
    if (now_ns >= lookout->threads_due_ns) {
        look_at_threads(&lookout->sightings, pid, segment,
                        lookout->threads_seen_ns ? now_ns - lookout->threads_seen_ns
                                                 : FIRST_LOOK_NS);
        lookout->threads_seen_ns = now_ns;
        lookout->threads_due_ns = pace_next_ns(now_ns);
    }
    if ((now_ns = now_on(CLOCK_MONOTONIC)) >= lookout->files_due_ns) {
        if (may_have_mappings(segment))
            look_at_files(&lookout->sightings, pid);
        lookout->files_due_ns = pace_next_ns(now_ns);
    }
    if ((now_ns = now_on(CLOCK_MONOTONIC)) >= lookout->limits_due_ns) {
        struct cpu_limits limits = cpu_limits_of(pid);

        if (limits.cpus > 0)
            lookout->sightings.limits = limits;
        lookout->limits_due_ns = now_ns + LIMITS_PERIOD_NS;
    }
}

void lookout_free(struct lookout *lookout)
{
    free(lookout->sightings.threads);
    free_files(&lookout->sightings);
}
