/* Finding, in a program's file, an instruction that sets up an io_uring. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "outside/outside.h"

enum {
    MOST_SEARCHED_BYTES = 64 << 20,
    PIECE_BYTES = 64 << 10,
    MOST_HEADERS = 32,
    NEARBY_BYTES = 64,
};

/* Loading the number of io_uring_setup, and the system call instruction that soon follows. */
struct idiom {
    uint16_t machine;
    uint8_t load_bytes;
    uint8_t call_bytes;
    const char *load;
    const char *call;
};

static const struct idiom idioms[] = {
    {EM_X86_64, 5, 2, "\xb8\xa9\x01\x00\x00", "\x0f\x05"},      /* mov $425, %eax; syscall */
    {EM_AARCH64, 4, 4, "\x28\x35\x80\xd2", "\x01\x00\x00\xd4"}, /* mov x8, 425; svc 0 */
};

static bool holds_idiom(const char *code, size_t bytes, const struct idiom *idiom)
{
    const char *end = code + bytes;

    for (; (code = memmem(code, end - code, idiom->load, idiom->load_bytes)); code++) {
        if (memmem(code, end - code < NEARBY_BYTES ? end - code : NEARBY_BYTES, idiom->call,
                   idiom->call_bytes))
            return true;
    }
    return false;
}

static bool search(int fd, const Elf64_Phdr *part, const struct idiom *idiom)
{
    char piece[PIECE_BYTES + NEARBY_BYTES];

    for (uint64_t done = 0; done < part->p_filesz && done < MOST_SEARCHED_BYTES;
         done += PIECE_BYTES) {
        ssize_t bytes = pread(fd, piece, sizeof(piece), (off_t)(part->p_offset + done));

        if (bytes <= 0)
            return false;
        if (holds_idiom(piece, bytes, idiom))
            return true;
    }
    return false;
}

static bool search_program(int fd)
{
    Elf64_Phdr parts[MOST_HEADERS];
    Elf64_Ehdr header;

    if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;

    const struct idiom *idiom = &idioms[header.e_machine == EM_AARCH64];
    ssize_t bytes = pread(fd, parts, sizeof(parts), (off_t)header.e_phoff);

    for (ssize_t i = 0; i < header.e_phnum && i < bytes / (ssize_t)sizeof(parts[0]); i++) {
        if (header.e_machine == idiom->machine && parts[i].p_type == PT_LOAD &&
            (parts[i].p_flags & PF_X) && search(fd, &parts[i], idiom))
            return true;
    }
    return false;
}

bool outside_enters_rings_itself(const char *program_path)
{
    int fd = open(program_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool found = fd >= 0 && search_program(fd);

    if (fd >= 0)
        close(fd);
    return found;
}
