/*
 * Allocates known amounts, each in a function of its own, and is killed. It prints each function's
 * name and what that holds.
 */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../lifecycle/workload.h"

#define LINE __attribute__((noinline))

enum {
    MIB = 1 << 20,
    AMOUNT = 512 * MIB,
    LARGEST = 64 * 1024,
    MOST_BLOCKS = 64 * 1024,
    PAGE = 64 * 1024, /* of any kernel */
};

static void *blocks[MOST_BLOCKS];
static size_t count;

static void say(const char *function, size_t bytes)
{
    printf("%s %zu\n", function, bytes);
    fflush(stdout);
}

static size_t any_size(void)
{
    return 1 + (size_t)random() % LARGEST;
}

static LINE void churn(size_t bytes)
{
    free(malloc(bytes));
}

static LINE void by_malloc(size_t bytes)
{
    blocks[count++] = malloc(bytes);
}

static LINE void by_calloc(size_t bytes)
{
    blocks[count++] = calloc(bytes, 1);
}

static LINE void by_alignment(size_t bytes)
{
    if (count % 3 == 0)
        must(-posix_memalign(&blocks[count], 64, bytes), "posix_memalign");
    else
        blocks[count] = count % 3 == 1 ? memalign(64, bytes) : aligned_alloc(16, bytes);
    count++;
}

static size_t fill(void (*keep)(size_t bytes))
{
    size_t held = 0;

    for (size_t bytes; held < AMOUNT; held += bytes) {
        keep(bytes = any_size());
        churn(bytes);
    }
    return held;
}

static void family(char **arguments)
{
    (void)arguments;
    say("by_malloc", fill(by_malloc));
    say("by_calloc", fill(by_calloc));
    say("by_alignment", fill(by_alignment));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static LINE void branch_out(size_t bytes)
{
    if (bytes <= LARGEST) {
        by_malloc(bytes);
    } else {
        branch_out(bytes / 2);
        branch_out(bytes / 2);
    }
}

/* No two blocks have the same stack. */
static void many_stacks(char **arguments)
{
    (void)arguments;
    branch_out(AMOUNT);
    say("by_malloc", AMOUNT);
}

/* Past 16,384 samples, they become fewer. */
static void gigabytes(char **arguments)
{
    size_t held = 0;

    (void)arguments;
    for (; held < 10 * (size_t)AMOUNT; held += 3 * LARGEST)
        by_malloc(3 * LARGEST);
    say("by_malloc", held);
    while (count)
        free(blocks[--count]);
}

static void *free_all(void *unused)
{
    while (count)
        free(blocks[--count]);
    return unused;
}

static void free_elsewhere(char **arguments)
{
    pthread_t thread;

    (void)arguments;
    say("by_malloc", fill(by_malloc));
    pthread_create(&thread, NULL, free_all, NULL);
    pthread_join(thread, NULL);
}

static LINE void *in_thread(void *unused)
{
    (void)unused;
    return malloc(LARGEST);
}

/* Each allocates half of what lies between two samples, so 4,096 of them err by 1.6%. */
static void short_threads(char **arguments)
{
    pthread_t threads[64];

    (void)arguments;
    for (size_t round = 0; round < 64; round++) {
        for (size_t i = 0; i < 64; i++)
            must(-pthread_create(&threads[i], NULL, in_thread, NULL), "pthread_create");
        for (size_t i = 0; i < 64; i++)
            pthread_join(threads[i], NULL);
    }
    say("in_thread", 4096 * LARGEST);
}

static LINE void resize(size_t index, size_t bytes)
{
    blocks[index] = realloc(blocks[index], bytes);
}

static LINE void creep(size_t bytes)
{
    blocks[count] = realloc(blocks[count], bytes);
}

static LINE void fail_to_resize(size_t index)
{
    if (realloc(blocks[index], SIZE_MAX / 4))
        abort();
}

static void reallocate(char **arguments)
{
    size_t held = 0, bytes;

    (void)arguments;
    fill(by_malloc);
    for (size_t i = 0; i < count; i++, held += bytes)
        resize(i, bytes = any_size());
    for (size_t i = 0; i < count; i += 8)
        fail_to_resize(i);
    say("resize", held);
    for (bytes = 100; bytes < 8 * MIB; bytes += 100)
        creep(bytes);
    say("creep", bytes);
}

static LINE char *map(size_t bytes, int protection, int flags)
{
    return (char *)must((long)mmap(NULL, bytes, protection, flags | MAP_ANONYMOUS, -1, 0), "mmap");
}

static LINE size_t with_holes(void)
{
    char *start = map(100 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE);

    must(munmap(start, 10 * MIB), "munmap");
    must(munmap(start + 90 * MIB, 10 * MIB), "munmap");
    for (size_t at = 20 * MIB; at < 60 * MIB; at += 2 * PAGE)
        must(syscall(SYS_munmap, start + at, PAGE), "munmap");
    must(munmap(start + 20 * MIB, 10 * MIB), "munmap");
    must((long)mmap(start + 70 * MIB, 5 * MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                    open("/dev/zero", O_RDONLY), 0),
         "mmap");
    if (munmap(start + 1, 100 * MIB) == 0)
        abort();
    return 50 * MIB;
}

static LINE size_t remapped(void)
{
    char *start = map(4096, PROT_READ | PROT_WRITE, MAP_PRIVATE);

    start = (char *)must((long)mremap(start, 4096, 70 * MIB, MREMAP_MAYMOVE), "mremap");
    must((long)mremap(start, 70 * MIB, 30 * MIB, 0), "mremap");
    return 30 * MIB;
}

static LINE size_t opened_in_part(void)
{
    char *start = map(1000 * MIB, PROT_NONE, MAP_PRIVATE);

    must(mprotect(start + MIB, 10 * MIB, PROT_READ | PROT_WRITE), "mprotect");
    must(mprotect(start, 20 * MIB, PROT_READ | PROT_WRITE), "mprotect");
    return 20 * MIB;
}

static LINE size_t shared(void)
{
    map(7 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED);
    return 7 * MIB;
}

static LINE size_t of_a_file(void)
{
    int fd = memfd_create("file", 0);

    must(ftruncate(fd, 40 * MIB), "ftruncate");

    void *start = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    must((long)mremap(start, MIB, 40 * MIB, MREMAP_MAYMOVE), "mremap");
    return 0;
}

static LINE size_t given_back(void)
{
    for (int i = 0; i < 2000; i++) {
        size_t bytes = 8 * any_size();

        must(munmap(map(bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE), bytes), "munmap");
    }
    return 0;
}

static void mappings(char **arguments)
{
    (void)arguments;
    say("with_holes", with_holes());
    say("remapped", remapped());
    say("opened_in_part", opened_in_part());
    say("shared", shared());
    say("of_a_file", of_a_file());
    say("given_back", given_back());
}

static LINE void before_the_peak(void)
{
    by_malloc(30 * MIB);
    free_all(NULL);
}

static LINE void at_the_peak(void)
{
    by_malloc(100 * MIB);
    free_all(NULL);
}

static LINE void after_the_peak(void)
{
    by_malloc(50 * MIB);
}

static void rise_and_fall(char **arguments)
{
    (void)arguments;
    before_the_peak();
    at_the_peak();
    after_the_peak();
}

static LINE void in_parent(void)
{
    for (int i = 0; i < 100; i++)
        by_malloc(MIB);
}

static LINE void in_child(void)
{
    by_malloc(10 * MIB);
}

/* Each of three children frees 40 MiB of what it has inherited, and allocates 10. */
static void forks(char **arguments)
{
    (void)arguments;
    in_parent();
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();

        if (child == 0) {
            while (count > 60)
                free(blocks[--count]);
            in_child();
            return;
        }
        status_of(child);
    }
}

static void reserves(char **arguments)
{
    (void)arguments;
    map((size_t)256 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE);
    in_parent();
}

static void wait_for_byte(void)
{
    say("waiting", 0);
    getchar();
}

/* Holds 100 MiB, then 50 MiB, each until it reads a byte. */
static void steps(char **arguments)
{
    (void)arguments;
    in_parent();
    wait_for_byte();
    while (count > 50)
        free(blocks[--count]);
    wait_for_byte();
}

static void before_exec(char **arguments)
{
    in_parent();
    execl("/proc/self/exe", arguments[-2], "rise-and-fall", NULL);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"family", family},
        {"free-elsewhere", free_elsewhere},
        {"many-stacks", many_stacks},
        {"gigabytes", gigabytes},
        {"short-threads", short_threads},
        {"reallocate", reallocate},
        {"mappings", mappings},
        {"rise-and-fall", rise_and_fall},
        {"forks", forks},
        {"steps", steps},
        {"before-exec", before_exec},
        {"reserves", reserves},
        {0},
    };

    (void)argc;
    run_mode(modes, argv);
    return raise(SIGKILL);
}
