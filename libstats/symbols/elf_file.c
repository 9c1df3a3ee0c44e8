#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Of a larger file, such as libtorch, only the pages that a lookup touches are read. */
    LARGEST_COPIED_FILE = 8 << 20,
};

struct build_id build_id_of(const void *bytes, size_t length)
{
    struct build_id id = {.length = length < sizeof(id.bytes) ? length : sizeof(id.bytes)};

    if (id.length)
        memcpy(id.bytes, bytes, id.length);
    return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool finish_opening(struct elf_file *file)
{
    const void *id;

    if (!file->elf || gelf_getclass(file->elf) == ELFCLASSNONE) {
        elf_end(file->elf);
        free(file->memory);
        if (file->fd >= 0)
            close(file->fd);
        *file = (struct elf_file){0};
        return false;
    }

    ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);

    if (length > 0)
        file->build_id = build_id_of(id, length);
    return true;
}

bool elf_file_open(struct elf_file *file, int fd, const struct stat *status)
{
    *file = (struct elf_file){0};
    if (fd < 0)
        return false;
    file->fd = fd;
    file->status = *status;
    /* Another user could cut a file short under the mapping, to bring the reader down. */
    file->mapped = status->st_size > LARGEST_COPIED_FILE &&
                   (status->st_uid == 0 || status->st_uid == geteuid());
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, file->mapped ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
    return finish_opening(file);
}

bool elf_file_from_memory(struct elf_file *file, void *memory, size_t bytes)
{
    elf_version(EV_CURRENT);
    *file = (struct elf_file){.fd = -1, .memory = memory};
    file->elf = memory ? elf_memory(memory, bytes) : NULL;
    return finish_opening(file);
}

void elf_file_done_reading(struct elf_file *file)
{
    size_t count;
    GElf_Phdr first;

    if (!file->elf || file->mapped || file->fd < 0)
        return;
    /* Asking for one program header reads them all. */
    if (elf_getphdrnum(file->elf, &count) == 0 && count)
        gelf_getphdr(file->elf, 0, &first);
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
    if (file->elf && file->fd >= 0)
        close(file->fd);
    elf_end(file->elf);
    free(file->memory);
    *file = (struct elf_file){0};
}

bool elf_file_is_intact(const struct elf_file *file)
{
    struct stat now;

    return !file->mapped || (fstat(file->fd, &now) == 0 && same_file(&now, &file->status));
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
    size_t names;

    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    while ((section->section = elf_nextscn(file->elf, section->section))) {
        if (gelf_getshdr(section->section, &section->header) &&
            section->header.sh_type != SHT_NOBITS &&
            (section->name = elf_strptr(file->elf, names, section->header.sh_name)))
            return true;
    }
    return false;
}

bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
    for (*section = (struct elf_section){0}; elf_file_next_section(file, section);) {
        if (strcmp(section->name, name) == 0)
            return true;
    }
    return false;
}

static struct elf_bytes contents_from(const struct elf_section *section, uint64_t offset)
{
    Elf_Data *data = elf_rawdata(section->section, NULL);

    if (!data || !data->d_buf || offset >= data->d_size)
        return (struct elf_bytes){0};
    return (struct elf_bytes){(const uint8_t *)data->d_buf + offset,
                              section->header.sh_addr + offset, data->d_size - offset};
}

struct elf_bytes elf_file_bytes(const struct elf_file *file, const char *name)
{
    struct elf_section found;

    return elf_file_section(file, name, &found) ? contents_from(&found, 0) : (struct elf_bytes){0};
}

struct elf_bytes elf_file_bytes_from(const struct elf_file *file, uint64_t address)
{
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
        if (section.header.sh_flags & SHF_ALLOC &&
            address - section.header.sh_addr < section.header.sh_size)
            return contents_from(&section, address - section.header.sh_addr);
    }
    return (struct elf_bytes){0};
}

bool elf_bytes_copy(const struct elf_bytes *from, uint64_t offset, void *to, size_t size)
{
    if (offset >= from->size || from->size - offset < size)
        return false;
    memcpy(to, from->bytes + offset, size);
    return true;
}

const char *elf_bytes_string(const struct elf_bytes *from, uint64_t offset)
{
    return offset < from->size && memchr(from->bytes + offset, '\0', from->size - offset)
               ? (const char *)from->bytes + offset
               : NULL;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    GElf_Phdr part;

    for (int i = 0; file->elf && gelf_getphdr(file->elf, i, &part); i++) {
        if (part.p_type == PT_LOAD && offset - part.p_offset < part.p_filesz) {
            *address = offset - part.p_offset + part.p_vaddr;
            return true;
        }
    }
    return false;
}
