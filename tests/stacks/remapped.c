/*
 * remapped anonymous|shared|memfd|FILE: moves its own code to other memory, as the tools that put
 * it on huge pages do. Then it says so, and spins until stdin has something to read.
 */
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

static void *new_memory(const char *kind, size_t bytes)
{
    int sharing = strcmp(kind, "anonymous") == 0 ? MAP_PRIVATE : MAP_SHARED;

    if (sharing == MAP_PRIVATE || strcmp(kind, "shared") == 0)
        return mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);

    int fd = kind[0] == '/' ? open(kind, O_RDWR | O_CREAT, 0700) : memfd_create("code", 0);

    if (ftruncate(fd, (off_t)bytes) < 0)
        return MAP_FAILED;
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing, fd, 0);
}

static void move(uintptr_t start, uintptr_t end, const char *kind)
{
    size_t page = getauxval(AT_PAGESZ);
    char *code = (char *)(start & -page);
    size_t bytes = (end - (uintptr_t)code + page - 1) & -page;
    void *copy = new_memory(kind, bytes);

    if (copy == MAP_FAILED || mprotect(memcpy(copy, code, bytes), bytes, PROT_READ | PROT_EXEC) ||
        mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code)
        exit(1);
}

static int move_program(struct dl_phdr_info *program, size_t size, void *kind)
{
    (void)size;
    for (unsigned i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &program->dlpi_phdr[i];
        uintptr_t start = program->dlpi_addr + part->p_vaddr;

        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            move(start, start + part->p_memsz, kind);
    }
    return 1;
}

static KEPT void after_the_move(void)
{
    do
        spin(100);
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0));
}

int main(int argc, char **argv)
{
    if (argc != 2 || !dl_iterate_phdr(move_program, argv[1]) || write(1, "moved\n", 6) < 0)
        return 1;
    after_the_move();
    return 0;
}
