/*
 * The loaded objects and their symbols, without dlsym, which locks and may call malloc. Safe in a
 * signal handler. Only the objects that came with the program are sure not to be unloaded
 * meanwhile.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The program, then through l_next the vDSO, the preloaded libraries and the rest. */
const struct link_map *loaded_first(void);
const struct link_map *loaded_agent(void);

/* A library's IFUNC resolver may call a wrapper before the loader has relocated the agent. */
bool loaded_agent_is_relocated(void);
bool loaded_is_in_agent(uintptr_t address);

/* A shared library's code comes before its dynamic section. */
static inline bool loaded_is_in_code(const struct link_map *library, uintptr_t address)
{
    return address >= library->l_addr && address < (uintptr_t)library->l_ld;
}

/* An entry of the object's dynamic section, as a number or an address; 0 if it has none. */
Elf64_Xword loaded_value(const struct link_map *object, Elf64_Sxword tag);
const void *loaded_table(const struct link_map *object, Elf64_Sxword tag);

/* The object's program header of that type whose memory holds the address, or NULL. */
const Elf64_Phdr *loaded_part(const struct dl_phdr_info *object, unsigned type, uintptr_t address);

/* The address of what the object exports by that name, in its default version; or NULL. */
void *loaded_symbol(const struct link_map *object, const char *name);
size_t loaded_symbol_bytes(const struct link_map *object, const char *name);
const Elf64_Sym *loaded_symbol_entry(const struct link_map *object, const char *name);
