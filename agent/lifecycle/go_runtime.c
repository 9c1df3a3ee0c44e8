#include "lifecycle/exit.h"

#include <string.h>
#include <sys/auxv.h>

#include "platform/loaded.h"
#include "publish/gaps.h"

static struct gap bypassed = {
    .id = "unseen-calls",
    .message = "A Go program makes its own system calls, so its I/O is unknown: only that of its C "
               "code is counted. `strace -c` shows the calls.",
};

static size_t padded(size_t bytes)
{
    return (bytes + 3) & ~(size_t)3;
}

static bool has_go_note(const char *at, const char *end)
{
    static const char owner[4] = "Go";

    while (at + sizeof(Elf64_Nhdr) + sizeof(owner) <= end) {
        const Elf64_Nhdr *note = (const void *)at;

        if (note->n_namesz == sizeof(owner) && memcmp(note + 1, owner, sizeof(owner)) == 0)
            return true;
        at += sizeof(*note) + padded(note->n_namesz) + padded(note->n_descsz);
    }
    return false;
}

/* A tool that rewrites programs may leave a header behind for notes that are no longer loaded. */
static bool is_loaded(const struct dl_phdr_info *program, uintptr_t start, uintptr_t end)
{
    const Elf64_Phdr *part = loaded_part(program, PT_LOAD, start);

    return part && part->p_flags & PF_R && part == loaded_part(program, PT_LOAD, end - 1);
}

static bool is_go(void)
{
    struct dl_phdr_info program = {
        .dlpi_addr = loaded_first()->l_addr,
        .dlpi_phdr = (const Elf64_Phdr *)getauxval(AT_PHDR),
        .dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM),
    };

    for (size_t i = 0; i < program.dlpi_phnum; i++) {
        const Elf64_Phdr *part = &program.dlpi_phdr[i];
        uintptr_t start = program.dlpi_addr + part->p_vaddr, end = start + part->p_filesz;

        if (part->p_type == PT_NOTE && is_loaded(&program, start, end) &&
            has_go_note((const char *)start, (const char *)end))
            return true;
    }
    return false;
}

void go_runtime_notice(void)
{
    if (is_go())
        gap_note(&bypassed);
}

bool go_runtime_replaces_tls(void)
{
    return !loaded_value(loaded_first(), DT_NEEDED) && is_go();
}
