/*
 * watched FILE: after a byte on stdin, does a fixed amount of work, and prints all that it could
 * notice of a reader: results, signals, interrupted calls, descriptors and threads.
 */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "require.h"

enum {
    ROUNDS = 500,
    CALLS = 400,
    BLOCK_BYTES = 256,
};

static atomic_int signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static int entries(const char *path)
{
    DIR *directory = opendir(path);
    int count = 0;

    require(directory != NULL, path);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

int main(int argc, char **argv)
{
    int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1, interrupted = 0;
    uint64_t block[BLOCK_BYTES / 8] = {0}, digest = 0, written = 0, was_read = 0;

    require(fd >= 0, "usage: watched FILE");
    for (int number = SIGHUP; number <= SIGRTMAX; number++)
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    require(write(1, "\n", 1) == 1 && read(0, block, 1) == 1, "no word to start");
    for (int round = 0; round < ROUNDS; round++) {
        for (int call = 0; call < CALLS; call++) {
            block[call % (BLOCK_BYTES / 8)] = digest;
            written += pwrite(fd, block, 1 + digest % BLOCK_BYTES, (off_t)(digest >> 52));
            was_read += pread(fd, block, BLOCK_BYTES, call);
            digest = (digest ^ block[0] ^ was_read) * 0x9e3779b97f4a7c15 + 1;
        }
        interrupted += poll(NULL, 0, 1) != 0;
    }
    printf("{\"written\": %" PRIu64 ", \"read\": %" PRIu64 ", \"digest\": %" PRIu64
           ", \"signals\": %d, \"interrupted\": %d, \"descriptors\": %d, \"threads\": %d}\n",
           written, was_read, digest, signals, interrupted, entries("/proc/self/fd"),
           entries("/proc/self/task"));
    return 0;
}
