/* Touches the pages of a mapped file that is not in the page cache. */
#include <fcntl.h>
#include <sys/mman.h>

#include "company.h"

enum {
    PAGES = 2048,
    STRIDE = 4096
};

STEP void look_up(const volatile char *table)
{
    for (long i = 0; i < PAGES; i++)
        (void)table[i * 769 % PAGES * STRIDE]; /* CAUSE */
}

int main(void)
{
    size_t size = (size_t)PAGES * STRIDE;
    int fd = open("data", O_RDONLY);
    char *table = (char *)mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

    require(table != MAP_FAILED, "data");
    start_idle_threads();
    madvise(table, size, MADV_RANDOM);
    FOR_MS (CLOCK_MONOTONIC, 700) {
        madvise(table, size, MADV_DONTNEED);
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        look_up(table);
    }
}
