#include "python/symbols.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "platform/kernel.h"
#include "platform/loaded.h"
#include "platform/record_locks.h"
#include "thread/descriptor_loan.h"

/* This spares nearly every other program the opening of its file. */
static bool imports_what_python_does(const struct link_map *object)
{
    static const char *const imports[] = CPYTHON_IMPORTS;
    const char *names = loaded_table(object, DT_STRTAB);

    for (size_t i = 0; names && i < countof(imports); i++) {
        if (!memmem(names, loaded_value(object, DT_STRSZ), imports[i], strlen(imports[i]) + 1))
            return false;
    }
    return names;
}

/* The kernel lets nobody shorten a program that is running, so no read of this can fault. */
static void map_program(struct symbols *symbols)
{
    static const char path[] = "/proc/thread-self/exe";
    bool is_lent = descriptor_loan_begin() || descriptor_loan_insist();
    long fd = is_lent && record_locks_holder(AT_FDCWD, path) < 0
                  ? kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)
                  : -1;
    struct stat status = {0};

    if (fd >= 0 && kernel(SYS_fstat, fd, &status) == 0) {
        long file = kernel(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        symbols->file = kernel_failed(file) ? NULL : (const uint8_t *)file;
        symbols->file_bytes = status.st_size;
    }
    if (fd >= 0)
        kernel(SYS_close, fd);
    descriptor_loan_end();
}

static const void *part_of_file(const struct symbols *symbols, uint64_t offset, uint64_t bytes)
{
    return offset <= symbols->file_bytes && bytes <= symbols->file_bytes - offset
               ? symbols->file + offset
               : NULL;
}

static void find_table(struct symbols *symbols)
{
    const Elf64_Ehdr *header = part_of_file(symbols, 0, sizeof(*header));
    const Elf64_Shdr *sections =
        header ? part_of_file(symbols, header->e_shoff, header->e_shnum * sizeof(*sections)) : NULL;

    for (unsigned i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB || sections[i].sh_link >= header->e_shnum)
            continue;

        const Elf64_Shdr *names = &sections[sections[i].sh_link];

        symbols->table = part_of_file(symbols, sections[i].sh_offset, sections[i].sh_size);
        symbols->names = part_of_file(symbols, names->sh_offset, names->sh_size);
        symbols->count =
            symbols->table && symbols->names ? sections[i].sh_size / sizeof(Elf64_Sym) : 0;
        symbols->name_bytes = names->sh_size;
    }
}

void symbols_open(struct symbols *symbols, const struct module *module)
{
    *symbols = (struct symbols){{.l_addr = module->bias, .l_ld = (void *)module->dynamic}};
    if (symbols->object.l_ld != loaded_first()->l_ld ||
        loaded_symbol(&symbols->object, CPYTHON_EVALUATOR) ||
        !imports_what_python_does(&symbols->object))
        return;
    map_program(symbols);
    if (!symbols->file)
        return;
    find_table(symbols);
    symbols->is_stripped_python = !symbols->count && memmem(symbols->file, symbols->file_bytes,
                                                            CPYTHON_MARK, strlen(CPYTHON_MARK));
}

void symbols_close(struct symbols *symbols)
{
    if (symbols->file)
        kernel_unmap((void *)symbols->file, symbols->file_bytes);
}

static struct cpython_symbol find_in_file(const struct symbols *symbols, const char *name)
{
    size_t bytes = strlen(name) + 1;

    for (const Elf64_Sym *symbol = symbols->table; symbol < symbols->table + symbols->count;
         symbol++) {
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_name + bytes <= symbols->name_bytes &&
            memcmp(symbols->names + symbol->st_name, name, bytes) == 0)
            return (struct cpython_symbol){symbols->object.l_addr + symbol->st_value,
                                           symbol->st_size};
    }
    return (struct cpython_symbol){0};
}

struct cpython_symbol symbols_find(void *module, const char *name)
{
    const struct symbols *symbols = module;
    const struct link_map *object = &symbols->object;

    if (symbols->file)
        return find_in_file(symbols, name);
    /* A program that uses the interpreter's library may hold the one copy of its data. */
    if (loaded_symbol(object, name) && loaded_symbol(loaded_first(), name))
        object = loaded_first();
    return (struct cpython_symbol){(uintptr_t)loaded_symbol(object, name),
                                   loaded_symbol_bytes(object, name)};
}
