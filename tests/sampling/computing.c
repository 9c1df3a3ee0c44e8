/* Programs that spend CPU time in known places. Each prints lines of "function nanoseconds". */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

NAMED uint64_t sixty(void)
{
    return spend(60 * MS);
}

NAMED uint64_t thirty(void)
{
    return spend(30 * MS);
}

NAMED uint64_t ten(void)
{
    return spend(10 * MS);
}

static void split(void)
{
    uint64_t spent[3] = {0};

    for (int round = 0; round < 15; round++) {
        spent[0] += sixty();
        spent[1] += thirty();
        spent[2] += ten();
    }
    printf("sixty %lu\nthirty %lu\nten %lu\n", spent[0], spent[1], spent[2]);
}

NAMED uint64_t shared_leaf(uint64_t cpu_ns)
{
    return spend(cpu_ns);
}

NAMED uint64_t heavy_caller(void)
{
    return shared_leaf(75 * MS);
}

NAMED uint64_t light_caller(void)
{
    return shared_leaf(25 * MS);
}

static void callers(void)
{
    uint64_t heavy = 0, light = 0;

    for (int round = 0; round < 12; round++) {
        heavy += heavy_caller();
        light += light_caller();
    }
    printf("heavy_caller %lu\nlight_caller %lu\n", heavy, light);
}

NAMED void *spinner(void *number)
{
    char name[16];

    snprintf(name, sizeof(name), "spinner-%u", (unsigned)(uintptr_t)number);
    pthread_setname_np(pthread_self(), name);
    printf("%s %lu\n", name, shared_leaf(200 * MS));
    return NULL;
}

static void spinners(void)
{
    pthread_t threads[8];

    for (uintptr_t i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, spinner, (void *)(i + 1));
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

NAMED void *brief(void *total)
{
    *(uint64_t *)total += spend(3 * MS);
    return NULL;
}

NAMED void *tiny(void *total)
{
    *(uint64_t *)total += spend(4 * MS / 10);
    return NULL;
}

static uint64_t one_after_another(int count, void *(*routine)(void *))
{
    uint64_t total = 0;
    pthread_t thread;

    for (int i = 0; i < count; i++) {
        pthread_create(&thread, NULL, routine, &total);
        pthread_join(thread, NULL);
    }
    return total;
}

static void short_threads(void)
{
    printf("brief %lu\n", one_after_another(300, brief));
}

static void tiny_threads(void)
{
    printf("tiny %lu\n", one_after_another(2000, tiny));
}

static void forked(void)
{
    printf("heavy_caller %lu\n", heavy_caller() + heavy_caller() + heavy_caller());
    if (fork() == 0) {
        printf("shared_leaf %lu\n", shared_leaf(400 * MS));
        _exit(0);
    }
    wait(NULL);
}

static void then_exec(void)
{
    printf("sixty %lu\n", sixty() + sixty() + sixty() + sixty() + sixty());
    execl("/proc/self/exe", "computing", "forked", NULL);
}

/* Prints the CPU time of 50 images, but for the 2 ms that each spends in main(). */
static void exec_often(void)
{
    const char *earlier = getenv("IMAGES_AND_WORK");
    char *rest = NULL, text[64];
    uint64_t images = earlier ? strtoull(earlier, &rest, 10) + 1 : 1;
    uint64_t work = (rest ? strtoull(rest, NULL, 10) : 0) + spend(2 * MS);

    if (images == 50) {
        printf("loading %lu\n", clock_ns(CLOCK_PROCESS_CPUTIME_ID) - work);
        return;
    }
    snprintf(text, sizeof(text), "%lu %lu", images, work);
    setenv("IMAGES_AND_WORK", text, 1);
    execl("/proc/self/exe", "computing", "exec-often", NULL);
}

NAMED uint64_t in_kernel(int zero)
{
    static char block[4 << 20];
    struct stretch stretch = stretch_of(60 * MS);

    while (stretch_lasts(&stretch))
        require(read(zero, block, sizeof(block)) == sizeof(block), "read");
    return stretch.spent_ns;
}

static void half_in_kernel(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    uint64_t kernel = 0, user = 0;

    for (int round = 0; round < 10; round++) {
        kernel += in_kernel(zero);
        user += sixty();
    }
    printf("in_kernel %lu\nsixty %lu\n", kernel, user);
}

NAMED void after_the_silence(void)
{
    uint64_t none = 0;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof(none));
}

static void blocked_unseen(void)
{
    uint64_t all = UINT64_MAX, spent_ns = 0;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof(all));
    for (int round = 0; round < 10; round++) {
        uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

        /* Brief system calls along the way are no long one at the end. */
        while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < began_ns + 12 * MS)
            continue;
        spent_ns += 12 * MS + shared_leaf(48 * MS);
    }
    after_the_silence();
    printf("shared_leaf %lu\n", spent_ns);
}

static void forever(void)
{
    puts("ready");
    for (;;)
        heavy_caller();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"split", split},
        {"callers", callers},
        {"spinners", spinners},
        {"short-threads", short_threads},
        {"tiny-threads", tiny_threads},
        {"forked", forked},
        {"then-exec", then_exec},
        {"exec-often", exec_often},
        {"half-in-kernel", half_in_kernel},
        {"blocked-unseen", blocked_unseen},
        {"forever", forever},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
