/* One loaded ELF object, as its headers in memory describe it. Safe in a signal handler. */
#pragma once

#include <link.h>

#include "publish/writer.h"
#include "rprof/code.h"
#include "unwind/cfi.h"

enum {
    MODULE_FENCES = 256,
    /* One function of GCC itself has 20 KiB of unwind instructions. Most pages stay untouched. */
    MODULE_BUFFER_BYTES = 64 * 1024,
};

struct module {
    uintptr_t start;
    uintptr_t end; /* of its code */
    uintptr_t data_end;
    uintptr_t bias; /* an address in memory, less the same in the file */
    rprof_ref origin;
    uint16_t number;
    bool permanent; /* it came with the program, and cannot be unloaded */
    bool unloaded;  /* as last seen: it may come back */
    bool is_agent;
    bool inspected; /* for being an interpreter */
    bool is_interpreter;

    uintptr_t dynamic;
    uintptr_t entry_point;
    uintptr_t first_mapping_end;
    uintptr_t name; /* the loader's string */
    uintptr_t link; /* its entry in the loader's list */

    uintptr_t build_id_address;
    uint8_t build_id[32];
    uint8_t build_id_bytes;
    uint64_t fingerprint;
    uint64_t name_hash;

    uintptr_t table; /* .eh_frame_hdr; 0 if there is none that can be searched */
    uintptr_t table_rows;
    uint32_t table_row_count;
    int32_t fences[MODULE_FENCES]; /* the first steps of the binary search, once they are known */
};

/* An entry of the loader's list. */
struct loader_entry {
    uintptr_t address;
    struct link_map link; /* a copy of its public part */
};

/* Each `buffer` is MODULE_BUFFER_BYTES of room to work in. */

/* Fills a zeroed module. False if it is not there. */
bool module_describe(struct module *module, const struct loader_entry *entry, void *buffer);

/* Whether that very object is at that address now. */
bool module_is_loaded(const struct module *module, void *buffer);

/* Searches the module's unwind table. */
struct rule module_rule(struct module *module, uintptr_t pc, void *buffer);
void module_find_table(struct module *module, uintptr_t header, size_t bytes);
