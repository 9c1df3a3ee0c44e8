/* Finding, in a program's file, an instruction that sets up an io_uring. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "outside/outside.h"
#include "symbols/elf_file.h"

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

static bool search(int fd, const GElf_Phdr *part, const struct idiom *idiom)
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

bool outside_enters_rings_itself(const char *program_path)
{
    struct elf_file file;
    struct stat status;
    GElf_Ehdr header = {0};
    GElf_Phdr part;
    bool found = false;

    if (stat(program_path, &status) != 0 ||
        !elf_file_open(&file, open(program_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                       &status))
        return false;
    gelf_getehdr(file.elf, &header);

    const struct idiom *idiom = &idioms[header.e_machine == EM_AARCH64];

    for (int i = 0; !found && i < MOST_HEADERS && gelf_getphdr(file.elf, i, &part); i++)
        found = header.e_machine == idiom->machine && part.p_type == PT_LOAD &&
                (part.p_flags & PF_X) && search(file.fd, &part, idiom);
    elf_file_close(&file);
    return found;
}
