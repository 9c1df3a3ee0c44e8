/* Naming one address of a binary, once. */
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

/* Drops "." and "dir/..": a build folder's "../src/a.c" should read as the file that it is. */
static void tidy_path(char *path)
{
    char *start = path + (path[0] == '/'), *end = start;

    for (const char *part = start; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool up = length == 2 && part[0] == '.' && part[1] == '.';
        char *slash = end > start ? memrchr(start, '/', end - start) : NULL;
        char *last = slash ? slash + 1 : start;

        if (up && end > start && !(end - last == 2 && last[0] == '.' && last[1] == '.')) {
            end = slash ? slash : start;
        } else if (length > 1 || (length == 1 && part[0] != '.')) {
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part += length;
    }
    *end = '\0';
}

static char *source_path(const struct source_frame *frame)
{
    const char *name = frame->file.name ?: "";
    bool is_relative = *name && *name != '/';
    const char *folder = is_relative && frame->file.folder ? frame->file.folder : "";
    /* A relative directory, as reproducible builds have, is the folder of its files already. */
    bool joins = is_relative && *folder != '/' && frame->directory && *frame->directory == '/';
    char *path;

    if (asprintf(&path, "%s%s%s%s%s", joins ? frame->directory : "", joins ? "/" : "", folder,
                 *folder ? "/" : "", name) < 0)
        return NULL;
    tidy_path(path);
    return path;
}

/* Stripped code is named by where its function starts, which addr2line or a disassembler takes. */
static bool name_stripped(const struct binary *binary, uint64_t address, char *name)
{
    const struct outline *outline = &binary->outline;
    const char *slash = strrchr(binary->path, '/');
    uint64_t start;

    if (address >= outline->stubs_start && address < outline->stubs_end)
        return snprintf(name, LONGEST_NAME, "[plt]") > 0;
    return slash && outline_function(outline, address, &start) &&
           snprintf(name, LONGEST_NAME, "%s+0x%" PRIx64, slash + 1, start) > 0;
}

static void free_resolved(void *node)
{
    struct resolved *resolved = node;

    for (unsigned i = 0; resolved && i < resolved->count; i++) {
        free(resolved->frames[i].name);
        free(resolved->frames[i].source);
    }
    free(resolved);
}

static struct resolved *resolve(struct binary *binary, uint64_t address)
{
    struct source_frame frames[DEEPEST_INLINING] = {0};
    enum source_fault fault = SOURCE_SOUND;
    uint64_t entry = 0;
    unsigned in_go = go_table_frames(&binary->go, address, frames);
    const char *symbol = frames[0].symbol ?: symbols_name(&binary->all_symbols, address, &entry)
                             ?: symbols_name(&binary->exported_symbols, address, &entry);
    unsigned count = in_go ?: source_frames(&binary->source, address, entry, frames, &fault) ?: 1;
    struct resolved *resolved = calloc(1, sizeof(*resolved) + count * sizeof(*resolved->frames));
    char name[LONGEST_NAME];

    if (!resolved)
        return NULL;
    resolved->address = address;
    resolved->fault = fault;
    resolved->is_stripped = !symbol && !frames[0].symbol;
    if (symbol)
        frames[0].symbol = symbol;
    else if (!frames[0].symbol && !name_stripped(binary, address, name))
        return resolved;

    for (unsigned i = 0; i < count; i++) {
        struct resolved_frame *frame = &resolved->frames[resolved->count++];

        if (in_go && frames[i].symbol)
            snprintf(name, sizeof(name), "%s", frames[i].symbol);
        else if (frames[i].symbol || i > 0)
            demangle(frames[i].symbol ? frames[i].symbol : "[inlined]", name);
        *frame = (struct resolved_frame){strdup(name), source_path(&frames[i]), frames[i].line};
        if (!frame->name || !frame->source) {
            free_resolved(resolved);
            return NULL;
        }
    }
    return resolved;
}

static int by_address(const void *a, const void *b)
{
    const struct resolved *left = a, *right = b;

    return compare_numbers(left->address, right->address);
}

struct resolved *binary_resolve(struct binary *binary, uint64_t address)
{
    struct resolved key = {.address = address};
    struct resolved **known = tfind(&key, &binary->resolved, by_address);

    if (!known) {
        struct resolved *made = binary_is_intact(binary) ? resolve(binary, address) : NULL;

        known = made ? tsearch(made, &binary->resolved, by_address) : NULL;
        if (!known)
            free_resolved(made);
    }
    return known && (*known)->count ? *known : NULL;
}

void binary_forget_resolved(struct binary *binary)
{
    tdestroy(binary->resolved, free_resolved);
    binary->resolved = NULL;
}
