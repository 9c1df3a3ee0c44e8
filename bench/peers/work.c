/*
 * work NAME DIRECTORY: does one kind of work and prints the nanoseconds that each call took, so
 * that a tool's start and report are left out. `work make DIRECTORY` writes the files that it
 * needs.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    DATA_BYTES = 1 << 20,
    FILES = 200000,
    FILES_IN_DIRECTORY = 1000,
    SLICE_NS = 300 * 1000 * 1000,
};

static char block[2][BLOCK_BYTES] __attribute__((aligned(BLOCK_BYTES)));

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int must_open(const char *path, int flags)
{
    int fd = open(path, flags, 0600);

    if (fd < 0)
        err(1, "%s", path);
    return fd;
}

static const char *file_name(int number)
{
    static char name[32];

    snprintf(name, sizeof(name), "%d/%d", number / FILES_IN_DIRECTORY, number);
    return name;
}

static long make(void)
{
    char name[16];

    for (int number = 0; number <= FILES; number++) {
        snprintf(name, sizeof(name), "%d", number / FILES_IN_DIRECTORY);
        if (number % FILES_IN_DIRECTORY == 0)
            mkdir(name, 0700);

        int fd = must_open(number < FILES ? file_name(number) : "data", O_WRONLY | O_CREAT);

        for (int left = number < FILES ? 1 : DATA_BYTES / BLOCK_BYTES; left; left--) {
            if (write(fd, block[0], BLOCK_BYTES) != BLOCK_BYTES)
                err(1, "write");
        }
        close(fd);
    }
    return FILES;
}

/* For a slice of time rather than a count, since the tools differ a hundredfold. */
static void *read_blocks(void *buffer)
{
    int fd = must_open("data", O_RDONLY);
    long calls = 0;

    for (uint64_t end_ns = now_ns() + SLICE_NS; now_ns() < end_ns;) {
        for (long at = 0; at < DATA_BYTES; at += BLOCK_BYTES)
            calls += pread(fd, buffer, BLOCK_BYTES, at) == BLOCK_BYTES;
    }
    return (void *)calls;
}

static long one_thread(void)
{
    return (long)read_blocks(block[0]);
}

static long two_threads(void)
{
    pthread_t other;
    void *others_calls = NULL;

    pthread_create(&other, NULL, read_blocks, block[1]);

    long calls = one_thread();

    pthread_join(other, &others_calls);
    return (calls + (long)others_calls) / 2;
}

static long characters(void)
{
    FILE *file = fdopen(must_open("data", O_RDONLY), "r");
    long calls = 0;

    for (uint64_t end_ns = now_ns() + SLICE_NS; now_ns() < end_ns; rewind(file)) {
        while (fgetc(file) != EOF)
            calls++;
    }
    fclose(file);
    return calls;
}

static long files(void)
{
    for (int number = 0; number < FILES; number++) {
        int fd = must_open(file_name(number), O_RDONLY);

        if (read(fd, block[0], BLOCK_BYTES) != BLOCK_BYTES)
            err(1, "read");
        close(fd);
    }
    return FILES;
}

static long compute(void)
{
    static volatile uint64_t result;
    long rounds = 0;

    for (uint64_t end_ns = now_ns() + SLICE_NS; now_ns() < end_ns; rounds++) {
        uint64_t state = result;

        for (int i = 0; i < 100000; i++)
            state = (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 1;
        result = state;
    }
    return rounds;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        long (*run)(void);
    } kinds[] = {{"make", make},        {"pread", one_thread}, {"pread2", two_threads},
                 {"fgetc", characters}, {"files", files},      {"compute", compute}};

    if (argc != 3 || chdir(argv[2]) != 0)
        errx(2, "usage: work NAME DIRECTORY");
    for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
        if (strcmp(kinds[i].name, argv[1]) == 0) {
            uint64_t start_ns = now_ns();
            long calls = kinds[i].run();

            printf("%f\n", (double)(now_ns() - start_ns) / (double)calls);
            return 0;
        }
    }
    errx(2, "no work is called %s", argv[1]);
}
