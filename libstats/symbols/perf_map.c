#include "symbols/perf_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clocks.h"
#include "symbols/elf_file.h"

enum {
    LARGEST_MAP = 256 << 20,
    LARGEST_FUNCTION = 64 << 20,
    /* File times come from a coarse clock. */
    SLACK_NS = 100 * 1000 * 1000,
};

struct perf_map_entry {
    uint64_t start;
    uint64_t size;
    const char *name;
};

static int by_start(const void *a, const void *b)
{
    const struct perf_map_entry *left = a, *right = b;

    return compare_numbers(left->start, right->start);
}

/* A last line without its newline is still being written. */
static void parse(struct perf_map *map)
{
    size_t lines = 1;

    for (const char *at = map->text; (at = strchr(at, '\n')); at++)
        lines++;
    map->entries = calloc(lines, sizeof(*map->entries));
    if (!map->entries)
        return;
    for (char *line = map->text, *end; (end = strchr(line, '\n')); line = end + 1) {
        struct perf_map_entry *entry = &map->entries[map->count];

        *end = '\0';
        entry->start = strtoull(line, &line, 16);
        entry->size = strtoull(line, &line, 16);
        entry->name = line + strspn(line, " \t");
        if (!entry->size || entry->size > LARGEST_FUNCTION || !entry->name[0])
            continue;
        map->largest = entry->size > map->largest ? entry->size : map->largest;
        map->count++;
    }
    qsort(map->entries, map->count, sizeof(*map->entries), by_start);
}

/* Anyone may leave a file in /tmp. */
static bool is_owners(const struct stat *status, uid_t uid, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t written_ns = timespec_ns(status->st_mtim);

    return (status->st_uid == uid || status->st_uid == 0) && written_ns + SLACK_NS >= start_ns &&
           (!end_ns || written_ns <= end_ns + SLACK_NS);
}

void perf_map_load(struct perf_map *map, const struct access *access, uint32_t pid,
                   uint64_t start_ns, uint64_t end_ns)
{
    char path[32];
    struct stat status;

    snprintf(path, sizeof(path), "/tmp/perf-%u.map", pid);

    int fd = access_open(access, path, &status);
    bool usable = fd >= 0 && is_owners(&status, access->uid, start_ns, end_ns);

    if (!usable || !same_file(&status, &map->status))
        perf_map_free(map);
    if (usable && !map->text) {
        size_t room = status.st_size < LARGEST_MAP ? status.st_size : LARGEST_MAP;

        map->status = status;
        map->text = calloc(room + 1, 1);
        if (map->text && read(fd, map->text, room) > 0)
            parse(map);
    }
    if (fd >= 0)
        close(fd);
}

void perf_map_free(struct perf_map *map)
{
    free(map->text);
    free(map->entries);
    *map = (struct perf_map){0};
}

/* Where a compiler has used an address twice, the later line wins. */
static const char *find(const struct perf_map *map, uint64_t address)
{
    const char *latest = NULL;
    size_t low = 0, high = map->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (map->entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && address - map->entries[low].start < map->largest) {
        const struct perf_map_entry *entry = &map->entries[low];

        if (address - entry->start < entry->size && (!latest || entry->name > latest))
            latest = entry->name;
    }
    return latest;
}

/* Cuts ":123" off the end, and returns the number; 0 if there is none. */
static unsigned cut_number(char *text)
{
    char *colon = strrchr(text, ':');

    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return strtoul(colon + 1, NULL, 10);
}

/* "JS:*name /script.js:LINE:COLUMN", where the mark is the compiler's tier. node 18 has no column.
 */
static bool split_node_name(const char *text, struct jit_name *name)
{
    size_t kind = strcspn(text, ": ");

    if (text[kind] != ':')
        return false;

    const char *function = text + kind + 1, *space = strstr(function, " /");

    space = space ? space : strrchr(function, ' ');
    if (!space)
        return false;
    snprintf(name->script, sizeof(name->script), "%s",
             space + 1 + (strncmp(space, " file://", 8) == 0 ? 7 : 0));
    if (!(name->line = cut_number(name->script)))
        return false;
    name->line = cut_number(name->script) ?: name->line;
    function += strspn(function, "~^+*'");
    if (function == space)
        snprintf(name->function, sizeof(name->function), "(anonymous)");
    else
        snprintf(name->function, sizeof(name->function), "%.*s", (int)(space - function), function);
    return true;
}

bool perf_map_name(const struct perf_map *map, uint64_t address, struct jit_name *name)
{
    const char *text = find(map, address);

    if (!text)
        return false;
    name->line = 0;
    if (sscanf(text, "py::%1023[^:]:%1023[^\n]", name->function, name->script) == 2 ||
        split_node_name(text, name))
        return true;
    snprintf(name->function, sizeof(name->function), "%s", text);
    name->script[0] = '\0';
    name->line = 0;
    return true;
}
