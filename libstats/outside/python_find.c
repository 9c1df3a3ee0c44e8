/* Finding the interpreter among a process's files, by their symbols. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clocks.h"
#include "outside/python_state.h"
#include "proc/maps.h"
#include "symbols/access.h"
#include "symbols/elf_file.h"

enum {
    SMALLEST_CODE = 512 * 1024, /* an interpreter has several times as much */
    MOST_DOUBTS = 100,
    DOUBT_NS = 10 * 1000 * 1000,
};

struct bytes {
    const char *start;
    size_t count;
};

struct module {
    struct elf_file file;
    uint64_t bias;
    struct bytes table;
    struct bytes names;
    /* A program that uses the interpreter's library may hold the one copy of its data. */
    struct module *program;
};

static struct bytes section_of(const struct module *module, const char *name)
{
    struct elf_section section;
    Elf_Data *data =
        elf_file_section(&module->file, name, &section) ? elf_getdata(section.section, NULL) : NULL;

    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){"", 0};
}

static bool holds(struct bytes bytes, const char *text)
{
    return memmem(bytes.start, bytes.count, text, strlen(text));
}

static int open_region(const struct subject *subject, const struct mapping *region,
                       struct stat *status)
{
    size_t length = access_path_length(region->path);
    char root[32], path[PATH_MAX];

    snprintf(root, sizeof(root), "/proc/%d/root", subject->code.pid);
    snprintf(path, sizeof(path), "%.*s", (int)length, region->path);
    if (path[0] != '/' || lstat(root, status) != 0)
        return -1;

    struct access owner = access_for(status->st_uid, status->st_gid, subject->code.pid, root);

    return (region->path[length] ? access_open_mapped : access_open)(&owner, path, status);
}

/* With the symbols that it exports. Close its file either way. */
static bool open_module(struct module *module, const struct subject *subject,
                        const struct mapping *region)
{
    struct stat status;
    int fd = open_region(subject, region, &status);
    GElf_Phdr part;

    *module = (struct module){0};
    if (fd < 0 || !elf_file_open(&module->file, fd, &status) ||
        gelf_getclass(module->file.elf) != ELFCLASS64)
        return false;
    for (int i = 0; gelf_getphdr(module->file.elf, i, &part); i++) {
        if (part.p_type != PT_LOAD || !(part.p_flags & PF_X) ||
            part.p_offset + part.p_filesz <= region->offset)
            continue;
        module->bias = region->start - region->offset + part.p_offset - part.p_vaddr;
        module->table = section_of(module, ".dynsym");
        module->names = section_of(module, ".dynstr");
        return true;
    }
    return false;
}

static struct cpython_symbol find_in(const struct module *module, const char *name)
{
    size_t bytes = strlen(name) + 1;
    Elf64_Sym symbol;

    for (size_t at = 0; at + sizeof(symbol) <= module->table.count; at += sizeof(symbol)) {
        memcpy(&symbol, module->table.start + at, sizeof(symbol));
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_name + bytes <= module->names.count &&
            memcmp(module->names.start + symbol.st_name, name, bytes) == 0)
            return (struct cpython_symbol){module->bias + symbol.st_value, symbol.st_size};
    }
    return (struct cpython_symbol){0};
}

static struct cpython_symbol find_symbol(void *argument, const char *name)
{
    const struct module *module = argument;
    struct cpython_symbol own = find_in(module, name), copy = {0};

    if (own.address && module->program)
        copy = find_in(module->program, name);
    return copy.address ? copy : own;
}

/* A static program imports nothing at all. */
static bool may_hide_interpreter(const struct module *module)
{
    static const char *const imports[] = CPYTHON_IMPORTS;

    return module->table.count <= sizeof(Elf64_Sym) ||
           (holds(module->names, imports[0]) && holds(module->names, imports[1]));
}

static enum cpython_identity identify(struct subject *subject, struct module *module,
                                      const struct mapping *program_code)
{
    struct python *python = subject->python;
    struct module program = {0};

    if (!holds(module->names, CPYTHON_EVALUATOR)) {
        if (!may_hide_interpreter(module))
            return CPYTHON_NONE;
        module->table = section_of(module, ".symtab");
        module->names = section_of(module, ".strtab");
        if (!module->table.count && holds(section_of(module, ".rodata"), CPYTHON_MARK))
            return CPYTHON_STRIPPED;
    } else if (program_code && open_module(&program, subject, program_code)) {
        module->program = &program;
    }
    python_memory_forget(&python->memory);

    enum cpython_identity identity =
        cpython_identify(&python->cpython, &python->memory, find_symbol, module);

    module->program = NULL;
    elf_file_close(&program.file);
    return identity;
}

static void inspect(struct subject *subject, const struct mapping *code,
                    const struct mapping *program)
{
    struct python *python = subject->python;
    uint32_t hash = (uint32_t)hash_mix(code->start, code->end), probes = 0;
    enum cpython_identity identity = CPYTHON_NONE;
    struct module module;
    uint8_t byte;

    if (code->end - code->start < SMALLEST_CODE || index_next(&python->inspected, hash, &probes))
        return;
    if (open_module(&module, subject, code))
        identity = identify(subject, &module, code->start == program->start ? NULL : program);
    elf_file_close(&module.file);
    if (identity != CPYTHON_UNKNOWN_LAYOUT)
        index_add(&python->inspected, hash, 1);
    /* A process that is ending fails any check. */
    if (identity != CPYTHON_NONE && subject_read(subject, code->start, &byte, 1))
        python->identity = identity;
}

/* The subject's own map also has what earlier images left. The program's code comes first. */
static void search_maps(struct subject *subject)
{
    struct python *python = subject->python;
    struct mapping code, program = {0};
    FILE *maps = maps_open(subject->code.pid);
    char path[PATH_MAX] = "";

    python->known_regions = subject->code.count;
    python->searched_ns = now_on(CLOCK_MONOTONIC);
    while (maps && maps_next(maps, &code)) {
        if (code.access[2] != 'x')
            continue;
        if (!program.start)
            program = code;
        if (!*path)
            inspect(subject, &code, &program);
        if (!*path && python->identity == CPYTHON_READABLE) {
            memcpy(path, code.path, sizeof(path));
            python->code_start = code.start;
        }
        if (*path && strcmp(path, code.path) == 0)
            python->code_end = code.end;
    }
    if (maps)
        fclose(maps);
}

/* An interpreter that failed its checks may still have been loading. */
static bool has_doubt(struct python *python)
{
    return python->identity == CPYTHON_UNKNOWN_LAYOUT &&
           now_on(CLOCK_MONOTONIC) > python->searched_ns + DOUBT_NS &&
           python->doubts++ < MOST_DOUBTS;
}

struct python *python_of(struct subject *subject)
{
    if (!subject->code.count ||
        (!subject->python && !(subject->python = calloc(1, sizeof(*subject->python)))))
        return NULL;

    struct python *python = subject->python;

    python->memory.subject = subject;
    python->reader.python = &python->cpython;
    python->reader.memory = &python->memory;
    if (python->identity != CPYTHON_READABLE &&
        (python->known_regions != subject->code.count || has_doubt(python)))
        search_maps(subject);
    python_memory_forget(&python->memory);
    return python->identity == CPYTHON_READABLE ? python : NULL;
}

void python_forget_image(struct python *python)
{
    if (!python)
        return;
    if (python->identity == CPYTHON_READABLE) {
        python->identity = CPYTHON_NONE;
        python->thread_count = 0;
        python->awaits = (struct cpython_awaits){0};
        memset(python->lines, 0, sizeof(python->lines));
    }
    python->known_regions = 0;
    index_free(&python->inspected);
    python->inspected = (struct index){0};
}

void python_describe(const struct python *python, struct ais_profile *profile)
{
    if (python && python->identity == CPYTHON_UNKNOWN_LAYOUT)
        profile_gap(profile, "python-version", 1, CPYTHON_VERSION_GAP);
    if (python && python->identity == CPYTHON_STRIPPED)
        profile_gap(profile, "python-symbols", 1, CPYTHON_SYMBOLS_GAP);
}

void python_free(struct python *python)
{
    if (!python)
        return;
    for (uint32_t i = 0; i < python->function_count; i++) {
        free(python->functions[i].name);
        free(python->functions[i].path);
    }
    free(python->functions);
    index_free(&python->function_index);
    index_free(&python->inspected);
    free(python->threads);
    free(python);
}
