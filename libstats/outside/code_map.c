#include "outside/code_map.h"
#include "base/array.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REGIONS = 16384,
};

static struct code_region *latest_at(const struct code *code, uint64_t address)
{
    for (uint32_t i = code->count; i-- > 0;) {
        if (address >= code->regions[i].start && address < code->regions[i].end)
            return &code->regions[i];
    }
    return NULL;
}

void code_add(struct code *code, uint64_t start, uint64_t end, uint64_t offset, const char *path)
{
    const struct code_region *known = latest_at(code, start);

    if (strcmp(path, "//anon") == 0)
        path = "";
    if (code->count == MOST_REGIONS || (known && known->start == start && known->end == end &&
                                        known->offset == offset && strcmp(known->path, path) == 0))
        return;
    if (!array_grow(&code->regions, code->count, sizeof(*code->regions)))
        return;
    code->regions[code->count] = (struct code_region){start, end, offset, strdup(path)};
    code->count += code->regions[code->count].path != NULL;
}

void code_read_maps(struct code *code)
{
    char path[32], *line = NULL;

    snprintf(path, sizeof(path), "/proc/%d/maps", code->pid);

    FILE *maps = fopen(path, "re");

    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
        uint64_t start, end, offset;
        char access[5];
        int name = 0;

        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &start, &end, access,
                   &offset, &name) == 4 &&
            name && access[2] == 'x')
            code_add(code, start, end, offset, line + name);
    }
    free(line);
    if (maps)
        fclose(maps);
}

/* Now, so that a binary which is rebuilt before the report is not taken for this one. */
static void identify(const struct code *code, struct code_region *region)
{
    char path[PATH_MAX + 32];
    const void *id;

    region->identified = true;
    snprintf(path, sizeof(path), "/proc/%d/root%s", code->pid, region->path);

    int fd = region->path[0] == '/' ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;

    if (fd < 0)
        return;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    ssize_t bytes = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;

    if (bytes > 0 && (size_t)bytes <= sizeof(region->build_id)) {
        memcpy(region->build_id, id, bytes);
        region->build_id_bytes = (uint8_t)bytes;
    }
    elf_end(elf);
    close(fd);
}

uint32_t code_find(struct code *code, uint64_t address)
{
    struct code_region *region = latest_at(code, address);

    if (!region)
        return 0;
    if (!region->identified)
        identify(code, region);
    return (uint32_t)(region - code->regions) + 1;
}

void code_free(struct code *code)
{
    for (uint32_t i = 0; i < code->count; i++)
        free(code->regions[i].path);
    free(code->regions);
}
