/*
 * The symbols of a module that may be an interpreter: those that it exports, or for a program that
 * has one linked in and exports nothing, those in its file. Safe in a signal handler.
 */
#pragma once

#include "cpython/reader.h"
#include "unwind/module.h"

struct symbols {
    struct link_map object;
    bool is_stripped_python;

    const uint8_t *file; /* mapped, or NULL */
    size_t file_bytes;
    const Elf64_Sym *table;
    size_t count;
    const char *names;
    size_t name_bytes;
};

/* With signals blocked. */
void symbols_open(struct symbols *symbols, const struct module *module);
void symbols_close(struct symbols *symbols);

cpython_lookup symbols_find;
