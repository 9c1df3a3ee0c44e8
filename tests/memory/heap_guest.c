/* Allocates where a profiler of the heap might show or do harm. What it prints is always the same.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../lifecycle/workload.h"

/* NOLINTBEGIN(clang-analyzer-*,bugprone-signal-handler,cert-sig30-c): programs do all this */

enum {
    SAMPLED = 1 << 20, /* every block of this size is */
    TINY_STACK_BYTES = 2048,
    GUARD_BYTES = 64 * 1024,
};

static void *map(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void use_heap(void)
{
    free(realloc(malloc(SAMPLED), 2 * SAMPLED));
    munmap(map(SAMPLED), SAMPLED);
}

#define SHOW(call) \
    (errno = EDOM, result = (long)(call), printf("%s %d %d\n", #call, result == 0, errno))

static void results_and_errno(char **arguments)
{
    volatile size_t huge = SIZE_MAX / 2;
    void *block = NULL;
    long result;

    (void)arguments;
    for (int round = 0; round < 3; round++) {
        SHOW(block = malloc(SAMPLED));
        SHOW(realloc(block, huge));
        SHOW(block = realloc(block, 3 * SAMPLED));
        SHOW(block = reallocarray(block, 2, SAMPLED));
        SHOW(realloc(block, 0));
        SHOW(malloc(huge));
        SHOW(calloc(huge, 4));
        SHOW(posix_memalign(&block, 3, SAMPLED));
        SHOW(posix_memalign(&block, 4096, SAMPLED));
        SHOW((free(block), 0));
        SHOW((free(NULL), 0));
        SHOW((uintptr_t)valloc(SAMPLED) % 4096);
        SHOW(malloc_usable_size(pvalloc(SAMPLED + 1)) < SAMPLED + 4096);
        SHOW(munmap((void *)1, huge));
        SHOW(mremap(map(SAMPLED), SAMPLED, huge, 0) == MAP_FAILED);
    }
}

static volatile sig_atomic_t handled;

static void map_in_handler(int signal)
{
    (void)signal;
    munmap(map(SAMPLED), SAMPLED);
    handled++;
}

static void allocate_in_handler(int signal)
{
    (void)signal;
    use_heap();
}

/* The allocator itself may be interrupted only by a handler that does not call it. */
static void signals(char **arguments)
{
    (void)arguments;
    signal(SIGUSR1, allocate_in_handler);
    raise(SIGUSR1);
    signal(SIGALRM, map_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (handled < 1000)
        free(malloc(SAMPLED));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static bool stopping;

static void *keep_allocating(void *unused)
{
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
        use_heap();
    return unused;
}

static void forks(char **arguments)
{
    pthread_t threads[2];

    (void)arguments;
    pthread_atfork(use_heap, use_heap, use_heap);
    for (size_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, keep_allocating, NULL);
    for (int i = 0; i < 40; i++) {
        void *block = malloc(SAMPLED);
        pid_t child = i % 2 ? fork() : vfork();

        if (child == 0) {
            use_heap();
            _exit(7);
        }
        printf("%d\n", status_of(child));
        free(block);
    }
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static __attribute__((noinline)) void on_tiny_stack(void)
{
    use_heap();
    malloc(5 * SAMPLED);
}

/* The process's first sample is taken there. */
static void tiny_stack(char **arguments)
{
    static ucontext_t first, second;
    char *stack = mmap(NULL, 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    (void)arguments;
    free(malloc(1));
    mprotect(stack + GUARD_BYTES, GUARD_BYTES, PROT_READ | PROT_WRITE);
    getcontext(&second);
    second.uc_stack = (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = TINY_STACK_BYTES};
    second.uc_link = &first;
    makecontext(&second, on_tiny_stack, 0);
    swapcontext(&first, &second);
}

/* Strict mode also forbids the cycle counter. */
static void confined(char **arguments)
{
    (void)arguments;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    free(malloc(8 * SAMPLED));

    void *block = malloc(SAMPLED);

    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        return;
    free(block);
    for (size_t bytes = 1; bytes < SAMPLED; bytes += 1000)
        free(realloc(malloc(bytes), 2 * bytes));
    put(STDOUT_FILENO, 1);
    syscall(SYS_exit, 0);
}

static __attribute__((noinline)) void by_lookup(char **arguments)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    void *(*get)(size_t) = (void *(*)(size_t))dlsym(libc, "malloc");
    void (*give)(void *) = (void (*)(void *))dlsym(libc, "free");

    (void)arguments;
    give(malloc(3 * SAMPLED));
    get(5 * SAMPLED);
}

/* NOLINTEND(clang-analyzer-*,bugprone-signal-handler,cert-sig30-c) */

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"errno", results_and_errno},
        {"signals", signals},
        {"forks", forks},
        {"tiny-stack", tiny_stack},
        {"confined", confined},
        {"lookup", by_lookup},
        {0},
    };

    (void)argc;
    return run_mode(modes, argv);
}
