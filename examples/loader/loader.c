/*
 * A slow data loader. Two workers read records from their shards and decode them. One mistake costs
 * most of the run: see what `ais-stats loader DIRECTORY` says, then try `loader DIRECTORY --fixed`.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 2,
    RECORD_BYTES = 64,
    BATCH_BYTES = 256 * 1024,
    SHARD_BYTES = 32 * 1024 * 1024,
};

static unsigned char batch[BATCH_BYTES];

static int open_shard(const char *directory, int number, int flags)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/shard-%d.bin", directory, number);

    int fd = open(path, flags, 0644);

    if (fd < 0) {
        perror(path);
        exit(1);
    }
    return fd;
}

__attribute__((noinline)) static size_t load_batch(int shard, size_t step)
{
    size_t loaded = 0;

    for (ssize_t got = 1; got > 0 && loaded<sizeof(batch); loaded += got> 0 ? got : 0)
        got = read(shard, batch + loaded, step);
    return loaded;
}

__attribute__((noinline)) static uint64_t decode(size_t bytes, uint64_t state)
{
    for (size_t i = 0; i < bytes; i++)
        state = ((state ^ batch[i]) * 0x100000001b3 ^ state >> 29) * 0x9e3779b97f4a7c15 + 1;
    return state;
}

static int work(const char *directory, int number, bool fixed)
{
    int shard = open_shard(directory, number, O_RDONLY);
    uint64_t state = 0;

    for (size_t bytes; (bytes = load_batch(shard, fixed ? BATCH_BYTES : RECORD_BYTES));)
        state = decode(bytes, state);
    return state == 0;
}

int main(int argc, char **argv)
{
    int status, failed = 0;

    if (argc < 2) {
        fprintf(stderr, "usage: loader DIRECTORY [--fixed]\n");
        return 2;
    }
    for (int number = 0; number < WORKERS; number++) {
        int shard = open_shard(argv[1], number, O_WRONLY | O_CREAT);

        failed |= ftruncate(shard, SHARD_BYTES) != 0;
        close(shard);
        if (fork() == 0)
            _exit(work(argv[1], number, argc > 2 && strcmp(argv[2], "--fixed") == 0));
    }
    while (wait(&status) > 0)
        failed |= status != 0;
    return failed;
}
