#include "outside/code_map.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/maps.h"
#include "rprof/names.h"
#include "symbols/access.h"
#include "symbols/elf_file.h"

enum {
    MOST_REGIONS = 16384,
};

static struct code_region *latest_at(const struct code_map *code, uint64_t address)
{
    for (uint32_t i = code->count; i-- > 0;) {
        if (address >= code->regions[i].start && address < code->regions[i].end)
            return &code->regions[i];
    }
    return NULL;
}

static bool is_file(const char *path)
{
    return path[0] == '/' && !path[access_path_length(path)];
}

void code_map_add(struct code_map *code, uint64_t start, uint64_t end, uint64_t offset,
                  const char *path)
{
    const struct code_region *known = latest_at(code, start);

    if (strcmp(path, "//anon") == 0)
        path = "";
    if (code->count == MOST_REGIONS || (known && known->start == start && known->end == end &&
                                        known->offset == offset && strcmp(known->path, path) == 0))
        return;
    code->is_stale |= known && is_file(known->path) && !is_file(path);
    if (!array_grow(&code->regions, code->count, sizeof(*code->regions)))
        return;
    code->regions[code->count] = (struct code_region){start, end, offset, strdup(path)};
    code->count += code->regions[code->count].path != NULL;
}

static bool open_file(const struct code_map *code, const char *name, struct elf_file *file)
{
    char path[PATH_MAX + 32];
    struct stat status;

    snprintf(path, sizeof(path), "/proc/%d/root%s", code->pid, name);
    return name[0] == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           elf_file_open(file, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), &status);
}

/* Sets the offset of `copy`, if it lies where `next` shows that its file's code was loaded. */
static bool place_in_file(Elf *elf, struct mapping *copy, const struct mapping *next)
{
    uint64_t page = sysconf(_SC_PAGESIZE);
    GElf_Phdr part, text = {0};

    for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
        if (part.p_type == PT_LOAD && part.p_flags & PF_X)
            text = part;
        if (part.p_type != PT_LOAD || !text.p_memsz ||
            (bool)(part.p_flags & PF_X) != (next->access[2] == 'x') ||
            next->offset < (part.p_offset & -page) || next->offset >= part.p_offset + part.p_filesz)
            continue;

        uint64_t start = next->start - next->offset + part.p_offset - part.p_vaddr + text.p_vaddr;

        if (copy->start < (start & -page) || copy->end >= start + text.p_memsz + page)
            return false;
        copy->offset = copy->start - start + text.p_offset;
        return true;
    }
    return false;
}

/* Code that was moved to huge pages has lost its file, but the rest of that file follows it. */
static void add_mapping(struct code_map *code, struct mapping *mapping, const struct mapping *next)
{
    struct elf_file file = {0};
    bool was_moved = !is_file(mapping->path) && next->offset && is_file(next->path) &&
                     open_file(code, next->path, &file) && place_in_file(file.elf, mapping, next);

    elf_file_close(&file);
    code_map_add(code, mapping->start, mapping->end, mapping->offset,
                 was_moved ? next->path : mapping->path);
}

void code_map_read(struct code_map *code)
{
    struct mapping mapping = {0}, next = {0};
    FILE *maps = maps_open(code->pid);

    for (bool more = maps; more; mapping = next) {
        do
            more = maps_next(maps, &next);
        while (starts_with(next.access, "---"));
        if (mapping.access[2] == 'x')
            add_mapping(code, &mapping, &next);
    }
    if (maps)
        fclose(maps);
    code->is_stale = false;
}

/* Now, so that a binary which is rebuilt before the report is not taken for this one. */
static void identify(const struct code_map *code, struct code_region *region)
{
    struct elf_file file;

    region->identified = true;
    if (!open_file(code, region->path, &file))
        return;
    memcpy(region->build_id, file.build_id.bytes, sizeof(region->build_id));
    region->build_id_bytes = (uint8_t)file.build_id.length;
    elf_file_close(&file);
}

uint32_t code_map_find(struct code_map *code, uint64_t address)
{
    struct code_region *region = latest_at(code, address);

    if (!region)
        return 0;
    if (!region->identified)
        identify(code, region);
    return (uint32_t)(region - code->regions) + 1;
}

struct mapped_code code_map_code(const struct code_map *code, uint32_t number)
{
    if (!number)
        return (struct mapped_code){.path = ""};

    const struct code_region *region = &code->regions[number - 1];

    return (struct mapped_code){region->path, region->start, region->offset, region->build_id,
                                region->build_id_bytes};
}

void code_map_free(struct code_map *code)
{
    for (uint32_t i = 0; i < code->count; i++)
        free(code->regions[i].path);
    free(code->regions);
}
