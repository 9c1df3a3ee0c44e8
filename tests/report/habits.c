/* habits NAME bad|good DIRECTORY: does one job, with a wasteful habit or without it. */
#include <fcntl.h>
#include <libaio.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    KIB = 1024,
    MIB = 1024 * 1024,
    DATA_BYTES = 16 * MIB, /* of the file "data", which the test makes */
    WORKERS = 4,
    /* A finding must be a share of the run, and one pass takes less than a slow start can. */
    BAD_PASSES = 16,
};

static _Alignas(4096) char buffer[MIB];

static long must(long result)
{
    if (result < 0) {
        perror("habits");
        exit(1);
    }
    return result;
}

static void small_reads(bool bad)
{
    int fd = must(open("data", O_RDONLY));

    for (long left = 2 * MIB; left > 0;)
        left -= must(read(fd, buffer, bad ? 64 : 256 * KIB));
}

static void small_writes(bool bad)
{
    int fd = must(creat("output", 0600));

    for (long left = 2 * MIB; left > 0;)
        left -= must(write(fd, buffer, bad ? 64 : 256 * KIB));
}

static void appending(bool bad)
{
    for (long left = MIB; left > 0;) {
        int fd = must(open("log", O_WRONLY | O_CREAT | O_APPEND, 0600));

        left -= must(write(fd, buffer, bad ? 64 : 256 * KIB));
        close(fd);
    }
}

static void device_reads(bool bad)
{
    int fd = must(open("/dev/urandom", O_RDONLY));

    for (long left = MIB; left > 0;)
        left -= must(read(fd, buffer, bad ? 8 : 64 * KIB));
}

static void pipe_writes(bool bad)
{
    int ends[2];

    must(pipe(ends));
    for (int i = 0; i < 100; i++) {
        for (long left = 4 * KIB; left > 0;)
            left -= must(write(ends[1], buffer, bad ? 4 : 4 * KIB));
        must(read(ends[0], buffer, 4 * KIB));
    }
}

static void small_files(bool bad)
{
    char name[32];

    for (int i = 0; i < (bad ? 2000 : 1); i++) {
        snprintf(name, sizeof(name), "set/%d/%d", i % 20, i);

        int fd = must(open(bad ? name : "data", O_RDONLY));

        while (must(read(fd, buffer, sizeof(buffer))))
            continue;
        close(fd);
    }
}

static void reread(bool bad)
{
    int fd = must(open("data", O_RDONLY));

    for (long at = 0; at < (bad ? 4L * BAD_PASSES : 1L) * DATA_BYTES;)
        at += must(pread(fd, buffer, sizeof(buffer), at % DATA_BYTES));
}

static void sync_writes(bool bad)
{
    int fd = must(creat("output", 0600));

    for (int i = 1; i <= 200; i++) {
        must(write(fd, buffer, 8 * KIB));
        if (bad || i == 200)
            must(fsync(fd));
    }
}

static void random_reads(bool bad)
{
    const long block = 4 * KIB, blocks = DATA_BYTES / block;
    int fd = must(open("data", O_RDONLY));

    for (long i = 0; i < (bad ? BAD_PASSES : 1) * blocks; i++)
        must(pread(fd, buffer, block, (bad ? i * 1021 % blocks : i) * block));
}

static void direct_reads(bool bad)
{
    int fd = open("data", O_RDONLY | O_DIRECT);

    if (fd < 0)
        exit(77);
    for (long at = 0; at < (bad ? BAD_PASSES : 1L) * DATA_BYTES / 2; at += 64 * KIB)
        (void)!pread(fd, buffer, 64 * KIB, at % (DATA_BYTES / 2) + (bad ? 512 : 0));
}

static void failed_lookups(bool bad)
{
    struct stat status;
    char name[32];

    for (int i = 0; i < (bad ? 80000 : 2000); i++) {
        snprintf(name, sizeof(name), "set/%d/%d", i % 20, bad ? -1 : i);
        stat(name, &status);
    }
}

static void polling(bool bad)
{
    struct stat status;

    for (int i = 0; i < (bad ? 80000 : 10); i++)
        must(stat("data", &status));
}

/* Long enough that a sample is sure to fall on a read, and so name the line. */
static void reopening(bool bad)
{
    for (int i = 0; i < (bad ? 20000 : 1); i++) {
        int fd = must(open("set/0/0", O_RDONLY));

        must(read(fd, buffer, sizeof(buffer)));
        close(fd);
    }
}

/* Both ways jump about, which is no fault with many requests in flight. */
static void queue(bool bad)
{
    enum {
        DEPTH = 16,
        BLOCK = 16 * KIB,
    };
    int fd = must(open("data", O_RDONLY)), depth = bad ? 1 : DEPTH;
    struct iocb requests[DEPTH], *batch[DEPTH];
    struct io_event events[DEPTH];
    io_context_t context = 0;

    if (io_setup(DEPTH, &context) != 0)
        exit(77);
    for (long at = 0; at < (bad ? BAD_PASSES : 1L) * DATA_BYTES;) {
        for (int i = 0; i < depth; i++, at += BLOCK)
            io_prep_pread(batch[i] = &requests[i], fd, buffer + i * BLOCK, BLOCK,
                          at * 101 % DATA_BYTES);
        must(io_submit(context, depth, batch));
        must(io_getevents(context, depth, depth, events, NULL));
    }
}

static void *work(void *shares)
{
    struct timespec used = {0};

    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < 60 * (long)shares) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return NULL;
}

static void *shares_of(int worker, bool bad)
{
    return (void *)(bad && worker == 2 ? 8L : 1L);
}

static void uneven_processes(bool bad)
{
    for (int i = 0; i < WORKERS; i++) {
        if (must(fork()) == 0) {
            work(shares_of(i, bad));
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

static void uneven_threads(bool bad)
{
    pthread_t threads[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, shares_of(i, bad));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void *work_lightly(void *unused)
{
    for (int fd = must(open("data", O_RDONLY));; usleep(20 * 1000))
        must(read(fd, buffer, 4 * KIB));
    return unused;
}

/* A thread waits for input. In the good case that is an idle worker's wait: another one works. */
static void wait_for_input(bool bad)
{
    pthread_t thread;

    if (!bad)
        pthread_create(&thread, NULL, work_lightly, NULL);
    must(read(STDIN_FILENO, buffer, 1));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(bool bad);
    } habits[] = {
        {"small_reads", small_reads},
        {"small_writes", small_writes},
        {"appending", appending},
        {"device_reads", device_reads},
        {"pipe_writes", pipe_writes},
        {"small_files", small_files},
        {"reread", reread},
        {"sync_writes", sync_writes},
        {"random_reads", random_reads},
        {"direct_reads", direct_reads},
        {"failed_lookups", failed_lookups},
        {"polling", polling},
        {"reopening", reopening},
        {"queue", queue},
        {"uneven_processes", uneven_processes},
        {"uneven_threads", uneven_threads},
        {"wait_for_input", wait_for_input},
    };

    for (size_t i = 0; argc == 4 && i < sizeof(habits) / sizeof(habits[0]); i++) {
        if (strcmp(habits[i].name, argv[1]) == 0) {
            must(chdir(argv[3]));
            habits[i].run(strcmp(argv[2], "bad") == 0);
            return 0;
        }
    }
    return 2;
}
