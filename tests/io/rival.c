/* Another tool that hooks stdio, before the agent starts. */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WRITE_ENTRY = 15,
};

extern void *_IO_file_jumps[];
ssize_t _IO_file_write(FILE *stream, const void *buffer, ssize_t size);

static ssize_t shout(FILE *stream, const void *buffer, ssize_t size)
{
    _IO_file_write(stream, "!", 1);
    return _IO_file_write(stream, buffer, size);
}

__attribute__((constructor)) static void hook(void)
{
    uintptr_t page = (uintptr_t)&_IO_file_jumps[WRITE_ENTRY] & -(uintptr_t)getpagesize();

    if (mprotect((void *)page, 1, PROT_READ | PROT_WRITE) == 0)
        _IO_file_jumps[WRITE_ENTRY] = (void *)shout;
}
