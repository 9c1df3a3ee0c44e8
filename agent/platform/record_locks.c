#include "platform/record_locks.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "platform/kernel.h"
#include "platform/text.h"

/* Marks a descriptor of the program's. The kernel looks at the lower 32 bits only. */
#define BORROWED (1L << 32)

enum {
    USUAL_DESCRIPTORS = 1024,
};

bool record_locks_possible;

struct search {
    struct stat file;
    long fd;
};

static void try_descriptor(struct search *search, long fd)
{
    struct stat status = {0};

    if (kernel(SYS_fstat, fd, &status) == 0 && status.st_ino == search->file.st_ino &&
        status.st_dev == search->file.st_dev && !(kernel(SYS_fcntl, fd, F_GETFL) & O_PATH))
        search->fd = fd;
}

static bool try_entry(long folder, const char *name, void *context)
{
    struct search *search = context;

    (void)folder;
    if (*name != '.')
        try_descriptor(search, (long)text_parse_number(&name, 10));
    return search->fd < 0;
}

long record_locks_holder(int directory_fd, const char *path)
{
    struct search search = {.fd = -1};

    if (!__atomic_load_n(&record_locks_possible, __ATOMIC_RELAXED) ||
        kernel(SYS_newfstatat, directory_fd, path, &search.file, 0) < 0)
        return -1;
    if (!kernel_list_folder("/proc/thread-self/fd", try_entry, &search)) {
        for (long fd = 0; fd < USUAL_DESCRIPTORS && search.fd < 0; fd++)
            try_descriptor(&search, fd);
    }
    return search.fd;
}

long record_locks_open(int directory_fd, const char *path)
{
    long holder = record_locks_holder(directory_fd, path);

    if (holder >= 0)
        return holder | BORROWED;
    return kernel(SYS_openat, directory_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

void record_locks_close(long fd)
{
    if (fd >= 0 && !(fd & BORROWED))
        kernel(SYS_close, fd);
}
