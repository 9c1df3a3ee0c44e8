#include "decode/mounts.h"
#include "base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mount {
    char *line; /* holds the three strings */
    const char *path;
    const char *type;
    const char *source;
    size_t path_length; /* 0 for the root */
    uint32_t device;
};

struct mounts {
    struct mount *all;
    size_t count;
};

/* The kernel writes a space as \040. */
static const char *unescape(char *field)
{
    char *to = field;

    for (const char *from = field; *from; to++) {
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return field;
}

/* ID PARENT MAJOR:MINOR ROOT PATH OPTIONS... - TYPE SOURCE OPTIONS */
static bool parse_mount(char *line, struct mount *mount)
{
    char *tail = strstr(line, " - "), *rest = line;
    unsigned major, minor;
    int path_start = 0;

    if (!tail || sscanf(line, "%*u %*u %u:%u %*s %n", &major, &minor, &path_start) != 2 ||
        !path_start)
        return false;
    *tail = '\0';
    tail += 3;
    rest += path_start;
    *mount = (struct mount){.line = line, .device = major << 20 | minor};
    mount->path = unescape(strsep(&rest, " "));
    mount->type = unescape(strsep(&tail, " "));
    mount->source = tail ? unescape(strsep(&tail, " ")) : "";
    mount->path_length = strcmp(mount->path, "/") == 0 ? 0 : strlen(mount->path);
    return true;
}

static bool add_mount(struct mounts *mounts, char *line)
{
    if (!array_grow(&mounts->all, mounts->count, sizeof(*mounts->all)) ||
        !parse_mount(line, &mounts->all[mounts->count]))
        return false;
    mounts->count++;
    return true;
}

struct mounts *mounts_read(int pid)
{
    char path[40] = "/proc/self/mountinfo";

    if (pid)
        snprintf(path, sizeof(path), "/proc/%d/mountinfo", pid);

    FILE *table = fopen(path, "re");
    struct mounts *mounts = table ? calloc(1, sizeof(*mounts)) : NULL;
    char *line = NULL;

    for (size_t capacity = 0; mounts && getline(&line, &capacity, table) > 0;) {
        if (add_mount(mounts, line))
            line = NULL, capacity = 0;
    }
    free(line);
    if (table)
        fclose(table);
    return mounts;
}

void mounts_free(struct mounts *mounts)
{
    if (!mounts)
        return;
    for (size_t i = 0; i < mounts->count; i++)
        free(mounts->all[i].line);
    free(mounts->all);
    free(mounts);
}

/*
 * The device counts most, since a path may lead through a symbolic link. But overlayfs and btrfs
 * report devices that no mount has, and bind mounts share one, so the longest prefix counts next.
 */
static size_t fitness(const struct mount *mount, const char *path, uint32_t device)
{
    size_t length = mount->path_length;
    bool above = strncmp(path, mount->path, length) == 0 && (!path[length] || path[length] == '/');

    return (device && mount->device == device ? SIZE_MAX / 2 : 0) + (above ? length + 1 : 0);
}

ais_id mounts_row(struct mounts *mounts, struct ais_profile *profile, const char *path,
                  uint32_t device)
{
    const struct mount *best = NULL;
    size_t best_fitness = 1;

    /* A later mount hides an earlier one. */
    for (size_t i = 0; mounts && i < mounts->count; i++) {
        size_t candidate = fitness(&mounts->all[i], path, device);

        if (candidate >= best_fitness)
            best = &mounts->all[i], best_fitness = candidate;
    }
    if (!best)
        return 0;
    return profile_intern(profile, AIS_MOUNTS,
                          &(struct ais_mount){.path = profile_text(profile, best->path),
                                              .type = profile_text(profile, best->type),
                                              .source = profile_text(profile, best->source),
                                              .numa_node = -1});
}
