#include "proc/memory_limits.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clocks.h"
#include "base/counts.h"

enum {
    MOST_LEVELS = 32,
};

/* Between a limit's refusal and the kill, the kernel writes a long report to its log. */
#define KILL_DELAY (5 * SECOND)

/* The number after `label` at the start of a line; AIS_UNKNOWN if there is none, as for "max". */
static uint64_t number_in(const char *folder, const char *name, const char *label)
{
    char path[PATH_MAX + 32], line[128], page[4096];
    uint64_t number = AIS_UNKNOWN;

    snprintf(path, sizeof(path), "%s/%s", folder, name);

    FILE *file = fopen(path, "re");

    /* The kernel gathers a file's counts anew for each read. */
    if (file)
        setvbuf(file, page, _IOFBF, sizeof(page));
    while (file && fgets(line, sizeof(line), file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;

        const char *digits = line + strlen(label) + strspn(line + strlen(label), " ");

        if (isdigit((unsigned char)*digits))
            number = strtoull(digits, NULL, 10);
        break;
    }
    if (file)
        fclose(file);
    return number;
}

static bool has_file(const char *folder, const char *name)
{
    char path[PATH_MAX + 32];

    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

static const char *limit_file(bool is_v1)
{
    return is_v1 ? "memory.limit_in_bytes" : "memory.max";
}

static uint64_t kills_in(const struct memory_cgroup *cgroup)
{
    return number_in(cgroup->levels[0].folder,
                     cgroup->is_v1 ? "memory.oom_control" : "memory.events", "oom_kill ");
}

/* The page cache gives way to the program, so it takes no room. */
static uint64_t held_in(const char *folder, bool is_v1)
{
    uint64_t cache = count_sum(
        number_in(folder, "memory.stat", is_v1 ? "total_active_file " : "active_file "),
        number_in(folder, "memory.stat", is_v1 ? "total_inactive_file " : "inactive_file "));

    return count_difference(
        number_in(folder, is_v1 ? "memory.usage_in_bytes" : "memory.current", ""), cache);
}

/* Version 1 counts only refused charges, of which reclaiming the cache is one. */
static uint64_t hits_in(const char *folder, bool is_v1)
{
    if (!is_v1)
        return number_in(folder, "memory.events", "oom ");
    return count_sum(number_in(folder, "memory.failcnt", ""),
                     number_in(folder, "memory.memsw.failcnt", ""));
}

static void read_cgroup(struct memory_cgroup *cgroup, uint64_t machine_bytes)
{
    for (struct memory_limit *level = cgroup->levels; level < cgroup->levels + cgroup->depth;
         level++) {
        uint64_t bytes = number_in(level->folder, limit_file(cgroup->is_v1), "");

        /* One that has been removed stays as it was last seen. */
        if (bytes == AIS_UNKNOWN && !has_file(level->folder, ""))
            continue;
        level->bytes = bytes < machine_bytes ? bytes : AIS_UNKNOWN;
        if (level->bytes == AIS_UNKNOWN)
            continue;

        uint64_t hits = hits_in(level->folder, cgroup->is_v1);

        if (count_or_zero(count_difference(hits, level->hits)))
            level->hit_ns = now_on(CLOCK_MONOTONIC);
        level->hits = hits;
        level->room_bytes = count_difference(bytes, held_in(level->folder, cgroup->is_v1));
    }
}

static uint64_t machine_sum(const struct memory_limits *limits, const char *ram, const char *swap)
{
    uint64_t kibibytes = count_sum(number_in(limits->proc, "meminfo", ram),
                                   number_in(limits->proc, "meminfo", swap));

    return kibibytes == AIS_UNKNOWN ? AIS_UNKNOWN : kibibytes * 1024;
}

static void read_machine(struct memory_limits *limits)
{
    if (!limits->machine.bytes)
        limits->machine.bytes = machine_sum(limits, "MemTotal:", "SwapTotal:");
    limits->machine.room_bytes = machine_sum(limits, "MemAvailable:", "SwapFree:");
}

void memory_limits_read(struct memory_limits *limits)
{
    read_machine(limits);
    for (struct memory_cgroup *cgroup = limits->cgroups; cgroup; cgroup = cgroup->next)
        read_cgroup(cgroup, limits->machine.bytes);
}

/* A line is "0::/path" under version 2, and such as "4:memory:/path" under version 1. */
static const char *memory_path(char *memberships, bool *is_v1)
{
    const char *unified = NULL;

    for (char *line; (line = strsep(&memberships, "\n"));) {
        strsep(&line, ":");

        char *controllers = strsep(&line, ":");

        if (line && !*controllers)
            unified = line;
        for (const char *name; line && (name = strsep(&controllers, ","));)
            if ((*is_v1 = strcmp(name, "memory") == 0))
                return line;
    }
    return unified;
}

static void add_levels(struct memory_cgroup *cgroup, const char *mount, const char *path)
{
    const char *below = path;
    char folder[PATH_MAX];

    /* A container may be told its whole path, and have only the end of it mounted. */
    while (*below && !has_file(mount, below))
        below = strchrnul(below + 1, '/');
    snprintf(folder, sizeof(folder), "%s%s", mount, strcmp(below, "/") == 0 ? "" : below);
    for (char *end = strchr(folder, '\0'); end && cgroup->depth < MOST_LEVELS;
         end = strrchr(folder + strlen(mount), '/')) {
        char *both;

        *end = '\0';

        const char *inner = folder + strlen(mount);

        if (has_file(folder, limit_file(cgroup->is_v1)) &&
            asprintf(&both, "%s%c%.*s%s", folder, '\0', (int)(below - path), path,
                     *inner || below > path ? inner : "/") >= 0)
            cgroup->levels[cgroup->depth++] =
                (struct memory_limit){both, both + strlen(both) + 1, AIS_UNKNOWN, AIS_UNKNOWN,
                                      hits_in(folder, cgroup->is_v1)};
    }
    cgroup->hides_outer =
        cgroup->is_v1 ? !has_file(mount, "release_agent") : has_file(mount, "memory.max");
}

static void cgroup_free(struct memory_cgroup *cgroup)
{
    for (unsigned i = 0; i < cgroup->depth; i++)
        free((char *)cgroup->levels[i].folder);
    free(cgroup->membership);
    free(cgroup);
}

static struct memory_cgroup *cgroup_open(struct memory_limits *limits, const char *path, bool is_v1)
{
    struct memory_cgroup *cgroup =
        calloc(1, sizeof(*cgroup) + MOST_LEVELS * sizeof(*cgroup->levels));
    char mount[PATH_MAX / 2];

    if (!cgroup)
        return NULL;
    snprintf(mount, sizeof(mount), "%s%s", limits->mounts, is_v1 ? "/memory" : "");
    cgroup->is_v1 = is_v1;
    add_levels(cgroup, mount, path);
    if (!cgroup->depth || !(cgroup->membership = strdup(path))) {
        cgroup_free(cgroup);
        return NULL;
    }
    cgroup->kills.all = kills_in(cgroup);
    read_machine(limits);
    read_cgroup(cgroup, limits->machine.bytes);
    cgroup->next = limits->cgroups;
    return limits->cgroups = cgroup;
}

struct memory_cgroup *memory_cgroup_acquire(struct memory_limits *limits, char *memberships)
{
    bool is_v1 = false;
    const char *path = memory_path(memberships, &is_v1);
    struct memory_cgroup *cgroup = limits->cgroups;

    /* A path with ".." lies outside the reader's cgroup namespace. */
    if (!path || *path != '/' || strncmp(path, "/..", 3) == 0)
        return NULL;
    while (cgroup && strcmp(cgroup->membership, path) != 0)
        cgroup = cgroup->next;
    if (cgroup || (cgroup = cgroup_open(limits, path, is_v1)))
        cgroup->users++;
    return cgroup;
}

void memory_cgroup_release(struct memory_limits *limits, struct memory_cgroup *cgroup)
{
    struct memory_cgroup **link = &limits->cgroups;

    if (!cgroup || --cgroup->users)
        return;
    while (*link != cgroup)
        link = &(*link)->next;
    *link = cgroup->next;
    cgroup_free(cgroup);
}

static void count_kills(struct kill_count *count, uint64_t all)
{
    count->recent = count_or_zero(count_difference(all, count->all));
    count->all = all;
}

/* The machine's count includes every cgroup's, and rises a moment before. */
bool memory_limits_count_kills(struct memory_limits *limits)
{
    bool was_quiet = !limits->kills.recent;

    if (!limits->has_counted)
        limits->kills.all = AIS_UNKNOWN;
    limits->has_counted = true;
    count_kills(&limits->kills, number_in(limits->proc, "vmstat", "oom_kill "));

    bool is_quiet = was_quiet && !limits->kills.recent && limits->kills.all != AIS_UNKNOWN;
    bool has_kills = limits->kills.recent;

    for (struct memory_cgroup *cgroup = limits->cgroups; cgroup; cgroup = cgroup->next) {
        count_kills(&cgroup->kills, is_quiet ? cgroup->kills.all : kills_in(cgroup));
        has_kills |= cgroup->kills.recent != 0;
    }
    return has_kills;
}

/* Of the cgroup's limits that were hit since then, and `other`. The innermost wins a tie. */
static const struct memory_limit *tightest(const struct memory_cgroup *cgroup, uint64_t since_ns,
                                           const struct memory_limit *other)
{
    for (unsigned i = cgroup ? cgroup->depth : 0; i--;) {
        const struct memory_limit *level = &cgroup->levels[i];

        if (level->bytes != AIS_UNKNOWN && level->hit_ns >= since_ns &&
            (!other || level->room_bytes <= other->room_bytes))
            other = level;
    }
    return other;
}

static const struct memory_limit *machine_of(const struct memory_limits *limits)
{
    return count_or_zero(limits->machine.bytes) ? &limits->machine : NULL;
}

const struct memory_limit *memory_limit_nearest(const struct memory_limits *limits,
                                                const struct memory_cgroup *cgroup)
{
    return tightest(cgroup, 0, machine_of(limits));
}

const struct memory_limit *memory_limit_enforced(const struct memory_limits *limits,
                                                 const struct memory_cgroup *cgroup)
{
    const struct memory_limit *machine = machine_of(limits);
    uint64_t since_ns = count_difference(now_on(CLOCK_MONOTONIC), KILL_DELAY) + 1;

    /* Under version 2 a hit is certain, and counts in the cgroups above as well. */
    for (unsigned i = 0; cgroup && i < cgroup->depth; i++)
        if (cgroup->levels[i].hit_ns >= since_ns)
            return cgroup->is_v1 ? tightest(cgroup, since_ns, machine) : &cgroup->levels[i];
    if (cgroup && cgroup->kills.all != AIS_UNKNOWN && !cgroup->hides_outer)
        return machine;
    if (cgroup && cgroup->kills.all == AIS_UNKNOWN && tightest(cgroup, 0, machine) != machine)
        return tightest(cgroup, 0, machine);
    return machine && machine->room_bytes < machine->bytes / 4 ? machine : NULL;
}
