/* Finding the separate debug file of a binary. Each is checked against what asked for it. */
#pragma once

#include "symbols/access.h"
#include "symbols/elf_file.h"

struct debug_search {
    char *folders; /* like /usr/lib/debug, separated by colons */
    bool network;
    bool client_missing;
    struct debuginfod *debuginfod; /* made when it is first needed */
};

bool debug_file_by_id(struct debug_search *search, const struct access *access,
                      const struct build_id *id, struct elf_file *found);

/* By the name in .gnu_debuglink. `path` is the binary's. */
bool debug_file_by_link(struct debug_search *search, const struct access *access,
                        const struct elf_file *binary, const char *path, struct elf_file *found);

/* The file that dwz made of what several debug files share. `path` is the binary's. */
bool debug_file_shared(struct debug_search *search, const struct access *access, const char *name,
                       const struct build_id *id, const char *path, struct elf_file *found);

/* From the servers in DEBUGINFOD_URLS, if the search allows the network. */
bool debug_file_download(struct debug_search *search, const struct build_id *id,
                         struct elf_file *found);

/* The compressed symbol table that Fedora's and Red Hat's stripped binaries carry. */
bool debug_file_embedded(const struct elf_file *binary, struct elf_file *found);

void debug_search_end(struct debug_search *search);
