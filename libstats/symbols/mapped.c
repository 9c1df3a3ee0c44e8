/* Naming the addresses of a process that has no segment. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clocks.h"
#include "rprof/code.h"
#include "symbols/naming.h"
#include "symbols/unwinding.h"

/* The process's own user and root while it lives, then the reader's. */
static struct access process_access(int pid, char root[static 32])
{
    struct stat status;

    snprintf(root, 32, "/proc/%d/root", pid);
    if (lstat(root, &status) != 0 || access(root, F_OK) != 0)
        return access_for(geteuid(), getegid(), 0, "");
    return access_for(status.st_uid, status.st_gid, pid, root);
}

/* What was looked for is looked for again in the next profile, or second. */
static uint64_t moment_key(const struct ais_profile *profile, int pid)
{
    return ((uintptr_t)profile + (now_on(CLOCK_MONOTONIC) / SECOND << 40)) * 31 + pid;
}

static struct binary *mapped_binary(struct symbolizer *symbolizer, struct ais_profile *profile,
                                    int pid, const struct mapped_code *code, const char *path)
{
    uint64_t key = rprof_fingerprint(path, strlen(path)) + moment_key(profile, pid) + code->start;
    size_t slot =
        (key ^ key >> 12) % (sizeof(symbolizer->mappings) / sizeof(*symbolizer->mappings));
    uint32_t serial = symbolizer->mappings[slot].key == key ? symbolizer->mappings[slot].serial : 0;
    struct binary *binary = binaries_by_serial(&symbolizer->binaries, serial);
    char root[32];

    if (binary || serial == BINARY_NOT_FOUND)
        return binary;

    struct access owner = process_access(pid, root);
    struct wanted_binary wanted = {
        .path = path,
        .build_id = build_id_of(code->build_id, code->build_id_bytes),
        .deleted = strcmp(path, code->path) != 0,
    };

    binary = naming_find(symbolizer, profile, &owner, &wanted);
    symbolizer->mappings[slot].key = key;
    symbolizer->mappings[slot].serial = binary ? binary->serial : BINARY_NOT_FOUND;
    return binary;
}

/* perf_event_open calls anonymous memory "//anon". */
static bool is_anonymous(const struct mapped_code *code)
{
    return (code->path[0] != '/' || code->path[1] == '/') &&
           strcmp(code->path, RPROF_VDSO_PATH) != 0;
}

/* Turns `address` into the binary's own, and `path` into its path. NULL if it cannot be had. */
static struct binary *binary_at(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                                const struct mapped_code *code, char path[static PATH_MAX],
                                uint64_t *address)
{
    snprintf(path, PATH_MAX, "%.*s", (int)access_path_length(code->path), code->path);

    struct binary *binary = mapped_binary(symbolizer, profile, pid, code, path);

    return binary && binary_is_intact(binary) &&
                   elf_file_address_of(&binary->file, *address - code->start + code->offset,
                                       address)
               ? binary
               : NULL;
}

ais_id symbolizer_push_mapped(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                              ais_id caller, const struct mapped_code *code, uint64_t address)
{
    char path[PATH_MAX], root[32];

    if (is_anonymous(code)) {
        if (symbolizer->perf_map_key != moment_key(profile, pid)) {
            struct access owner = process_access(pid, root);

            symbolizer->perf_map_key = moment_key(profile, pid);
            perf_map_load(&symbolizer->perf_map, &owner, pid, 0, 0);
        }
        return naming_push_jit(symbolizer, profile, caller, address);
    }

    struct binary *binary = binary_at(symbolizer, profile, pid, code, path, &address);

    return naming_push_code(symbolizer, profile, caller, binary, path, AIS_FRAME_NATIVE, address);
}

Dwarf_Frame *symbolizer_frame(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                              const struct mapped_code *code, uint64_t address)
{
    char path[PATH_MAX];
    struct binary *binary =
        is_anonymous(code) ? NULL : binary_at(symbolizer, profile, pid, code, path, &address);
    Dwarf_Frame *frame;

    /* Code that was built without unwind tables may have them among its debug information. */
    if (binary && (dwarf_cfi_addrframe(binary->unwind_tables, address, &frame) == 0 ||
                   dwarf_cfi_addrframe(dwarf_getcfi(binary->source.dwarf), address, &frame) == 0))
        return frame;
    return NULL;
}

bool symbolizer_go_frame(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                         const struct mapped_code *code, uint64_t address, struct go_frame *frame)
{
    char path[PATH_MAX];
    struct binary *binary =
        is_anonymous(code) ? NULL : binary_at(symbolizer, profile, pid, code, path, &address);

    return binary && go_table_frame(&binary->go, address, frame);
}

uint64_t symbolizer_function_start(struct symbolizer *symbolizer, struct ais_profile *profile,
                                   int pid, const struct mapped_code *code, uint64_t address)
{
    char path[PATH_MAX];
    uint64_t own = address, start;
    struct binary *binary =
        is_anonymous(code) ? NULL : binary_at(symbolizer, profile, pid, code, path, &own);

    if (binary && (symbols_name(&binary->all_symbols, own, &start) ||
                   outline_function(&binary->outline, own, &start)))
        return address - own + start;
    return 0;
}

const char *symbolizer_variable(struct symbolizer *symbolizer, struct ais_profile *profile, int pid,
                                const struct mapped_code *code, uint64_t address)
{
    char path[PATH_MAX];
    uint64_t own = code->start;
    struct binary *binary =
        is_anonymous(code) ? NULL : binary_at(symbolizer, profile, pid, code, path, &own);

    return naming_variable(profile, binary, own + (address - code->start));
}
