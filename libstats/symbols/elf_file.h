/* An open ELF file, or one in memory. Nothing in it is trusted. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct build_id {
    uint8_t bytes[32];
    unsigned length; /* 0 if there is none */
};

/* A zeroed one is closed. */
struct elf_file {
    Elf *elf;
    int fd;      /* -1 once all that is needed has been read */
    bool mapped; /* then the descriptor stays, to notice a change */
    struct stat status;
    void *memory;
    struct build_id build_id;
};

/* Each takes over its first argument, even if it fails. `memory` is from malloc. */
bool elf_file_open(struct elf_file *file, int fd, const struct stat *status);
bool elf_file_from_memory(struct elf_file *file, void *memory, size_t bytes);

/* Nothing more will be read that has not been. */
void elf_file_done_reading(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* False if a mapped file has been rewritten in place: touching it could then raise SIGBUS. */
bool elf_file_is_intact(const struct elf_file *file);

/* The next section with contents, from NULL. */
struct elf_section {
    Elf_Scn *section;
    GElf_Shdr header;
    const char *name;
};

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section);

/* A section's contents, which last as long as the file is open. Empty if there is none. */
struct elf_bytes {
    const uint8_t *bytes;
    uint64_t address;
    uint64_t size;
};

struct elf_bytes elf_file_bytes(const struct elf_file *file, const char *name);

/* From a virtual address to the end of its section. */
struct elf_bytes elf_file_bytes_from(const struct elf_file *file, uint64_t address);

/* False, or NULL, unless all of it lies within. */
bool elf_bytes_copy(const struct elf_bytes *from, uint64_t offset, void *to, size_t size);
const char *elf_bytes_string(const struct elf_bytes *from, uint64_t offset);

/* The virtual address that is loaded from an offset of the file. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);

struct build_id build_id_of(const void *bytes, size_t length);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
bool same_file(const struct stat *a, const struct stat *b);
