/*
 * crowd FILE THREADS WAVES: waves of threads that are all alive at once, and read the file. Prints
 * its own counts, and its size after the first tenth of the waves and at the end.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "require.h"

enum {
    MOST_THREADS = 1000,
    STACK_BYTES = 256 * 1024,
};

static int fd;
static pthread_barrier_t all_alive;
static _Atomic uint64_t ops, bytes;

static void *work(void *argument)
{
    uintptr_t number = (uintptr_t)argument;
    char block[512];

    for (uintptr_t i = 0; i <= number % 3; i++) {
        ssize_t length = pread(fd, block, 1 + number % sizeof(block), 0);

        require(length > 0, "pread");
        ops++;
        bytes += length;
    }
    pthread_barrier_wait(&all_alive);
    return NULL;
}

static void print_size(const char *name)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char line[128], *rest;

    require(file && fgets(line, sizeof(line), file), "cannot read statm");
    fclose(file);

    long mapped = strtol(line, &rest, 10), resident = strtol(rest, NULL, 10);

    printf("\"%s\": {\"mapped\": %ld, \"resident\": %ld}, ", name, mapped * getpagesize(),
           resident * getpagesize());
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: crowd FILE THREADS WAVES");

    uintptr_t count = strtoul(argv[2], NULL, 10), waves = strtoul(argv[3], NULL, 10);
    pthread_t threads[MOST_THREADS];
    pthread_attr_t small;

    fd = open(argv[1], O_RDONLY);
    require(fd >= 0 && count <= MOST_THREADS, "bad arguments");
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_barrier_init(&all_alive, NULL, count);
    printf("{");
    for (uintptr_t wave = 0; wave < waves; wave++) {
        for (uintptr_t i = 0; i < count; i++)
            require(!pthread_create(&threads[i], &small, work, (void *)(wave * count + i)),
                    "pthread_create");
        for (uintptr_t i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
        if (wave == waves / 10)
            print_size("early");
    }
    print_size("late");
    printf("\"ops\": %" PRIu64 ", \"bytes\": %" PRIu64 "}\n", ops, bytes);
    return 0;
}
