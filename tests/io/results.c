/* Prints the result and errno of calls that succeed, that fail, and that get bad pointers. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workload.h"

#define show(call) (errno = ENOTNAM, show_result(#call, (long)(call)))

static long show_result(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, errno);
    return result;
}

/* NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker) */
static void with_pointer(void *bad, int fd)
{
    struct stat status;

    show(open(bad, O_RDONLY));
    show(openat(fd, bad, O_RDONLY));
    show(fopen(bad, "r") != NULL);
    show(stat(bad, &status));
    show(stat(".", bad));
    show(fstatat(fd, bad, &status, AT_EMPTY_PATH));
    show(statx(0, bad, 0, STATX_ALL, bad));
    show(rename(bad, bad));
    show(unlink(bad));
    show(access(bad, F_OK));
    show(pread(fd, bad, 1, 0));
    show(readv(fd, bad, 1));
    show(pwritev(fd, bad, 1, 0));
    show(recvmsg(fd, bad, 0));
    show(sendfile(fd, fd, bad, 0));
    show(pipe(bad));
}

static void use_often(char *place, const char *path)
{
    memcpy(place, path, strlen(path) + 1);
    for (int i = 0; i < 2000; i++)
        must(access(place, F_OK) < 0);
}

static void bad_pointers(int fd)
{
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    DIR *volatile no_directory = NULL;

    memset(pages, 'x', 2 * page);
    must(mprotect(pages + 2 * page, page, PROT_NONE) == 0);
    show(open(pages, O_RDONLY));
    show(open(pages + 2 * page - 5, O_RDONLY));
    show(closedir(no_directory));
    with_pointer(NULL, fd);
    with_pointer((void *)1, fd);
    with_pointer((void *)-8, fd);
    with_pointer(pages + 2 * page, fd);

    /* A page that has just held a good path, many times over. */
    use_often(pages, "missing");
    must(munmap(pages, page) == 0);
    show(access(pages, F_OK));
}

/* Pages that go without a call of munmap or mprotect. Nothing may come between, or map them anew.
 */
static void vanishing_pages(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *volatile block = malloc(64 << 20);

    use_often(block, "absent");
    free(block);
    show(access(block, F_OK)); /* NOLINT(clang-analyzer-unix.Malloc) */

    char *heap = (char *)sbrk(4 * page) + 2 * page;

    use_often(heap, "absent");
    sbrk(-4 * page);
    show(access(heap, F_OK));

    heap = (char *)(((uintptr_t)sbrk(4 * page) + 2 * page) & -page);
    use_often(heap, "absent");
    must(syscall(SYS_mprotect, heap, page, PROT_NONE) == 0);
    show(access(heap, F_OK));
}
/* NOLINTEND(clang-analyzer-core.NonNullParamChecker) */

static void unnamed_file(void)
{
    struct stat status = {0};
    int fd = open(".", O_TMPFILE | O_WRONLY, 0641);

    show(fd < 0 ? 0 : write(fd, "unnamed", 7));
    show(fd < 0 ? 0 : fstat(fd, &status));
    show(status.st_mode);
}

int main(void)
{
    char byte;

    umask(0);

    int fd = (int)show(open("data", O_RDWR | O_CREAT | O_TRUNC, 0600));
    DIR *directory = opendir(".");

    for (int i = 0; i < 40; i++) {
        show(write(fd, "x", 1));
        show(pread(fd, &byte, 1, i < 35 ? i : -1));
    }
    show(read(fd, &byte, 1));
    show(lseek(fd, -1, SEEK_SET));
    show(read(-1, &byte, 1));
    show(read(1 << 30, &byte, 1));
    show(close(12345));
    show(read(dirfd(directory), &byte, 1));
    show(open("", O_RDONLY));
    show(open("missing", O_RDONLY));
    show(open("data/below", O_RDONLY));
    show(openat(999, "data", O_RDONLY));
    while (show(readdir(directory) != NULL))
        ;
    show(closedir(directory));

    FILE *full = fopen("/dev/full", "w");

    show(fputs("no room", full));
    show(fclose(full));
    unnamed_file();
    bad_pointers(fd);
    vanishing_pages();
    return 0;
}
