/*
 * What the agent adds to a call. The bare side calls libc past the wrappers, and takes its streams
 * from a second copy of libc, which the stdio hook has not touched.
 *
 *     calls [pread] [stdio] [files]
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cpu.h"
#include "rounds.h"

enum {
    PREADS = 500,
    STREAM_BYTES = 1 << 20,
    RECORD_BYTES = 16,
    FILES = 200000,
    FILES_IN_DIRECTORY = 1000,
    FILES_IN_BLOCK = 100,
};

static struct library {
    __typeof__(&open) open;
    __typeof__(&read) read;
    __typeof__(&write) write;
    __typeof__(&pread) pread;
    __typeof__(&close) close;
    __typeof__(&fopen) fopen;
    __typeof__(&fgetc) fgetc;
    __typeof__(&fwrite) fwrite;
    __typeof__(&rewind) rewind;
} sides[2];

static char folder[PATH_MAX - 64];

static struct library library_of(void *calls, void *streams)
{
    return (struct library){
        dlsym(calls, "open"),    dlsym(calls, "read"),     dlsym(calls, "write"),
        dlsym(calls, "pread"),   dlsym(calls, "close"),    dlsym(streams, "fopen"),
        dlsym(streams, "fgetc"), dlsym(streams, "fwrite"), dlsym(streams, "rewind"),
    };
}

static void make_file(const char *path, size_t bytes)
{
    static const char zeros[STREAM_BYTES];
    int fd = sides[false].open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (fd < 0 || sides[false].write(fd, zeros, bytes) != (ssize_t)bytes)
        err(1, "%s", path);
    sides[false].close(fd);
}

struct reader {
    int fd;
    pthread_barrier_t *in_step;
    struct comparison result;
};

static void read_block(bool measured, size_t round, void *context)
{
    const struct reader *reader = context;
    _Alignas(4096) char buffer[4096];

    (void)round;
    for (int i = 0; i < PREADS; i++) {
        if (sides[measured].pread(reader->fd, buffer, sizeof(buffer), i % 16 * 4096L) < 0)
            err(1, "pread");
    }
}

static void *run_reader(void *context)
{
    struct reader *reader = context;

    pthread_barrier_wait(reader->in_step);
    reader->result = compare(read_block, reader, 2000, PREADS);
    return NULL;
}

static void bench_pread(const char *path, unsigned threads)
{
    pthread_barrier_t in_step;
    struct reader first = {open(path, O_RDONLY), &in_step}, second = first;
    pthread_t other;

    pthread_barrier_init(&in_step, NULL, threads);
    if (threads == 2 && pthread_create(&other, NULL, run_reader, &second))
        errx(1, "pthread_create failed");
    run_reader(&first);
    if (threads == 2)
        pthread_join(other, NULL);
    print_added(threads == 2 ? "cached 4 KiB pread, 2 threads on one descriptor"
                             : "cached 4 KiB pread, 1 thread",
                &first.result, "at most 1.04 x");
    close(first.fd);
}

static volatile uint64_t timed_cycles;

static __attribute__((noinline)) ssize_t only_timed_pread(int fd, void *buffer, size_t size,
                                                          off_t offset)
{
    uint64_t start = cpu_cycles();
    ssize_t result = sides[false].pread(fd, buffer, size, offset);

    timed_cycles += cpu_cycles() - start;
    return result;
}

/* The least that any tool adds, if it times every call. */
static void bench_floor(const char *path)
{
    struct reader reader = {open(path, O_RDONLY)};
    __auto_type wrapped = sides[true].pread;

    sides[true].pread = only_timed_pread;
    reader.result = compare(read_block, &reader, 2000, PREADS);
    sides[true].pread = wrapped;
    print_added("the same, with only two readings of the cycle counter", &reader.result, "none");
    close(reader.fd);
}

static void get_block(bool measured, size_t round, void *streams)
{
    FILE *stream = ((FILE **)streams)[measured];

    (void)round;
    sides[measured].rewind(stream);
    for (int i = 0; i < STREAM_BYTES; i++)
        sides[measured].fgetc(stream);
}

static void put_block(bool measured, size_t round, void *streams)
{
    FILE *stream = ((FILE **)streams)[measured];

    (void)round;
    sides[measured].rewind(stream);
    for (int i = 0; i < STREAM_BYTES / RECORD_BYTES; i++)
        sides[measured].fwrite("sixteen letters!", 1, RECORD_BYTES, stream);
}

static void bench_stdio(const char *path)
{
    FILE *streams[] = {sides[false].fopen(path, "r+"), sides[true].fopen(path, "r+")};

    if (!streams[false] || !streams[true])
        err(1, "%s", path);

    struct comparison got = compare(get_block, streams, 100, STREAM_BYTES);
    struct comparison put = compare(put_block, streams, 300, STREAM_BYTES / RECORD_BYTES);

    print_added("fgetc", &got, "at most 1 ns");
    print_added("fwrite of 16 bytes", &put, "at most 1 ns");
}

static const char *directory_path(size_t file)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%03zu", folder, file / FILES_IN_DIRECTORY);
    return path;
}

static char *file_paths[FILES];

/* Each side reads each file once, and half of them before the other side does. */
static void files_block(bool measured, size_t round, void *context)
{
    size_t first = (round * FILES_IN_BLOCK + (measured ? FILES / 2 : 0)) % FILES;
    char buffer[4096];

    (void)context;
    for (size_t i = first; i < first + FILES_IN_BLOCK; i++) {
        int fd = sides[measured].open(file_paths[i], O_RDONLY);

        if (sides[measured].read(fd, buffer, sizeof(buffer)) <= 0)
            err(1, "%s", file_paths[i]);
        sides[measured].close(fd);
    }
}

static void bench_files(void)
{
    for (size_t i = 0; i < FILES; i++) {
        if (i % FILES_IN_DIRECTORY == 0)
            mkdir(directory_path(i), 0700);
        if (asprintf(&file_paths[i], "%s/%06zu.jpg", directory_path(i), i) < 0)
            err(1, "asprintf");
        make_file(file_paths[i], 1000);
    }
    /* A file's first read also writes its access time. */
    for (size_t round = 0; round < FILES / FILES_IN_BLOCK; round++)
        files_block(false, round, NULL);
    sync();

    struct comparison result = compare(files_block, NULL, FILES / FILES_IN_BLOCK, FILES_IN_BLOCK);

    print_added("open + read + close of 200,000 files", &result, "at most 1.15 x");
    for (size_t i = 0; i < FILES; i++) {
        unlink(file_paths[i]);
        if ((i + 1) % FILES_IN_DIRECTORY == 0)
            rmdir(directory_path(i));
    }
}

static bool wanted(char **words, const char *part)
{
    for (char **word = words; *word; word++) {
        if (strcmp(*word, part) == 0)
            return true;
    }
    return !*words;
}

int main(int argc, char **argv)
{
    void *untouched = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_NOW);
    const char *parent = getenv("TMPDIR");
    char path[PATH_MAX];

    (void)argc;
    need_agent();
    if (!untouched)
        errx(1, "%s", dlerror());
    sides[false] = library_of(dlopen(LIBC_SO, RTLD_NOW), untouched);
    sides[true] = library_of(RTLD_DEFAULT, RTLD_DEFAULT);
    snprintf(folder, sizeof(folder), "%s/ais-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        err(1, "%s", folder);
    snprintf(path, sizeof(path), "%s/data", folder);
    make_file(path, STREAM_BYTES);

    /* Before any thread: from then on, only one of the two copies of libc locks its streams. */
    if (wanted(argv + 1, "stdio"))
        bench_stdio(path);
    if (wanted(argv + 1, "files"))
        bench_files();
    if (wanted(argv + 1, "pread")) {
        bench_pread(path, 1);
        bench_floor(path);
        bench_pread(path, 2);
    }
    unlink(path);
    rmdir(folder);
    return 0;
}
