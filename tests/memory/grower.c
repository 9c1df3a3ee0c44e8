/* Uses memory in the way that its first argument names. Sizes are in MiB; a second is reserved. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
    MIB = 1 << 20,
    WORKERS = 3,
};

static char *volatile kept;

#define FILLED(bytes) memset(kept = malloc(bytes), 1, bytes)

static APART char *load_table(size_t mib)
{
    return FILLED(mib * MIB);
}

static APART void leak_row(void)
{
    FILLED(MIB);
}

static APART void churn(void)
{
    free(FILLED(MIB));
}

/* 100 MiB a second by the clock, whatever delays it. */
static void leak(size_t mib)
{
    struct timespec next;

    clock_gettime(CLOCK_MONOTONIC, &next);
    while (mib--) {
        leak_row();
        churn();
        next.tv_nsec += 10 * 1000 * 1000;
        next.tv_sec += next.tv_nsec / 1000000000;
        next.tv_nsec %= 1000000000;
        while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL))
            continue;
    }
}

static void stand_by(void)
{
    char byte;

    if (write(STDOUT_FILENO, "ready\n", 6) != 6 || read(STDIN_FILENO, &byte, 1) < 0)
        _exit(1);
}

/* The parent kills the other workers as soon as one has died, as a pool does. */
static void lose_a_worker(void)
{
    pid_t workers[WORKERS];

    for (int i = 0; i < WORKERS; i++) {
        if ((workers[i] = fork()))
            continue;
        if (i != 1)
            for (load_table(8);;)
                pause();
        leak(1024);
        _exit(0);
    }
    printf("%d\n", wait(NULL));
    kill(workers[0], SIGKILL);
    kill(workers[2], SIGKILL);
    while (wait(NULL) > 0)
        continue;
}

static void fork_workers(const char *habit, size_t mib)
{
    volatile char *table = load_table(mib);

    for (int i = 0; i < WORKERS; i++) {
        if (fork())
            continue;
        for (size_t at = 0; strcmp(habit, "copy") == 0 && at < mib * MIB / 2; at += 1024)
            table[at]++;
        for (size_t row = 0; strcmp(habit, "allocate") == 0 && row < mib / 2; row++)
            leak_row();
        stand_by();
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
}

static APART void reserve(size_t mib)
{
    kept = mmap(NULL, mib * MIB, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void touch_mapping(int fd, size_t mib)
{
    volatile char *pages = mmap(NULL, mib * MIB, PROT_READ, MAP_SHARED, fd, 0);

    if (ftruncate(fd, (off_t)(mib * MIB)) != 0)
        exit(1);
    for (size_t at = 0; at < mib * MIB; at += 1024)
        (void)pages[at];
}

/* What stays of each run of small blocks keeps the allocator from giving any back. */
static APART void fragment(size_t mib)
{
    char **blocks = calloc(mib * 1024, sizeof(*blocks));

    for (size_t i = 0; i < mib * 1024; i++)
        blocks[i] = FILLED(1024);
    for (size_t i = 0; i < mib * 1024; i++)
        if (i % 256 != 255)
            free(blocks[i]);
    free(blocks);
}

static APART void wrapper(size_t mib)
{
    FILLED(mib * MIB);
    kept = NULL;
}

static APART void use_wrapper(size_t mib)
{
    wrapper(mib);
    wrapper(mib / 2);
    stand_by();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    size_t mib = argc > 2 ? strtoul(argv[2], NULL, 10) : 8;

    if (mib < 8 || mib > 4096)
        return 2;
    if (argc > 3)
        reserve(strtoul(argv[3], NULL, 10));
    if (strcmp(mode, "leak") == 0) {
        load_table(32);
        leak(mib);
        raise(SIGKILL);
    } else if (strcmp(mode, "lose-a-worker") == 0) {
        lose_a_worker();
    } else if (strcmp(mode, "hold") == 0) {
        load_table(mib);
        churn();
        stand_by();
    } else if (strcmp(mode, "reserve") == 0) {
        load_table(mib);
        reserve(4 * mib);
        touch_mapping(open("mapped", O_RDWR | O_CREAT, 0600), mib / 2);
        touch_mapping(memfd_create("shared", 0), mib / 4);
        stand_by();
    } else if (strcmp(mode, "wrap") == 0) {
        use_wrapper(mib);
    } else if (strcmp(mode, "fragment") == 0) {
        fragment(mib);
        stand_by();
    } else {
        fork_workers(mode, mib);
    }
    return 0;
}
