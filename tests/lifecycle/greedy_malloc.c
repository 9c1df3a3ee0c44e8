/* An allocator that opens, reads and maps under its lock, and aborts if it is entered again. */
#include <malloc.h>
#include <sys/mman.h>

#include "workload.h"

enum {
    HEADER_BYTES = 4096,
};

static __thread __attribute__((tls_model("initial-exec"))) bool locked;

void *malloc(size_t bytes)
{
    char byte;

    if (locked)
        abort();
    locked = true;

    int fd = open("/dev/zero", O_RDONLY);
    char *block = mmap(NULL, HEADER_BYTES + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

    if (block == MAP_FAILED || read(fd, &byte, 1) != 1)
        abort();
    close(fd);
    memcpy(block, &bytes, sizeof(bytes));
    locked = false;
    return block + HEADER_BYTES;
}

size_t malloc_usable_size(void *block)
{
    return block ? *(size_t *)((char *)block - HEADER_BYTES) : 0;
}

void free(void *block)
{
    (void)block;
}

/* Not malloc and memset, which the compiler would turn back into calloc. */
void *calloc(size_t count, size_t bytes)
{
    return realloc(NULL, count * bytes);
}

void *realloc(void *old, size_t bytes)
{
    size_t kept = malloc_usable_size(old);
    void *block = malloc(bytes);

    return old ? memcpy(block, old, kept < bytes ? kept : bytes) : block;
}
