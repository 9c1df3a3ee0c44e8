/*
 * specimen [PROGRAM ARGS...]: does a little of everything that a segment records, in the current
 * directory. Prints its own counts as one line of JSON, and then executes the program.
 */
#include <ais-stats/instrument.h>

#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "require.h"

enum {
    BLOCK_BYTES = 4096,
    BLOCKS = 300,
    MISSES = 3,
    RING_DEPTH = 8,
    BURN_NS = 300 * 1000 * 1000,
};

struct tally {
    long ops;
    long bytes;
};

static char block[BLOCK_BYTES];
static struct tally written, was_read, logged, from_ring;

static void note(struct tally *tally, long result)
{
    require(result > 0, "a transfer failed");
    tally->ops++;
    tally->bytes += result;
}

static void write_table(void)
{
    int fd = open("table", O_WRONLY | O_CREAT | O_TRUNC, 0644);

    for (int i = 0; i < BLOCKS; i++)
        note(&written, write(fd, block, sizeof(block)));
    require(fsync(fd) == 0 && close(fd) == 0, "cannot write the table");
}

static void *read_table(void *unused)
{
    int fd = open("table", O_RDONLY);

    pthread_setname_np(pthread_self(), "reader");
    for (int i = 0; i < 7 * BLOCKS; i++)
        note(&was_read, pread(fd, block, 100, (off_t)i * 512));
    require(mmap(NULL, BLOCK_BYTES, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED, "mmap");
    close(fd);
    return unused;
}

static void write_log(void)
{
    FILE *log = fopen("log \"1\"\n\xff", "w");

    for (int i = 0; i < 5; i++) {
        note(&logged, fprintf(log, "line %d\n", i));
        fflush(log);
    }
    fclose(log);
}

static void read_through_a_ring(void)
{
    struct io_uring ring;
    struct io_uring_cqe *done;
    int fd = open("ring", O_RDWR | O_CREAT, 0644);

    if (ftruncate(fd, BLOCK_BYTES) != 0 || io_uring_queue_init(RING_DEPTH, &ring, 0) != 0)
        return;
    for (int i = 0; i < RING_DEPTH; i++)
        io_uring_prep_read(io_uring_get_sqe(&ring), fd, block, 512 + i, 0);
    io_uring_submit(&ring);
    for (int i = 0; i < RING_DEPTH && io_uring_wait_cqe(&ring, &done) == 0; i++) {
        note(&from_ring, done->res);
        io_uring_cqe_seen(&ring, done);
    }
    io_uring_queue_exit(&ring);
    close(fd);
}

__attribute__((noinline)) static void burn(void)
{
    for (clock_t end = clock() + BURN_NS / (1000000000 / CLOCKS_PER_SEC); clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

static void keep_metrics(void)
{
    static struct ais_metric blocks = AIS_METRIC("blocks"), depth = AIS_METRIC("depth"),
                             sizes = AIS_METRIC("sizes");

    ais_counter_add(&blocks, written.ops);
    ais_gauge_set(&depth, -RING_DEPTH);
    ais_observe(&sizes, written.bytes);
    ais_observe(&sizes, was_read.bytes);
}

static void print_tally(const char *name, struct tally tally)
{
    printf("\"%s\": [%ld, %ld], ", name, tally.ops, tally.bytes);
}

int main(int argc, char **argv)
{
    pthread_t reader;
    struct stat status;
    int misses = 0;

    ais_phase_begin("prepare");
    write_table();
    write_log();
    ais_phase_end("prepare");
    require(!pthread_create(&reader, NULL, read_table, NULL) && !pthread_join(reader, NULL),
            "cannot run a thread");
    read_through_a_ring();
    for (int i = 0; i < MISSES; i++)
        misses += stat("missing", &status) != 0;
    burn();
    keep_metrics();
    if (fork() == 0)
        _exit(7);
    wait(NULL);

    printf("{");
    print_tally("written", written);
    print_tally("read", was_read);
    print_tally("logged", logged);
    print_tally("from_ring", from_ring);
    printf("\"misses\": %d, \"depth\": %d, \"burnt_ns\": %d, \"pid\": %d}\n", misses, -RING_DEPTH,
           BURN_NS, getpid());
    fflush(stdout);
    return argc > 1 && execv(argv[1], argv + 1);
}
