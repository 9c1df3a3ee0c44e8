/* Programs with their own ideas about signal handlers and stacks. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "signalling.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile sig_atomic_t calls, last_code;
static volatile int computing, done;
static int zeros;

static void count(int signal)
{
    calls += signal != 0;
}

static void count_with_info(int signal, siginfo_t *info, void *context)
{
    calls += signal && context;
    last_code = info->si_code;
    show_state("in the handler");
}

static void show_action(const char *when, int signal)
{
    struct sigaction action;

    sigaction(signal, NULL, &action);
    printf("%s: %s, flags %x, mask %lx, calls %d\n", when,
           action.sa_handler == SIG_DFL   ? "default"
           : action.sa_handler == SIG_IGN ? "ignored"
                                          : "handled",
           action.sa_flags, action.sa_mask.__val[0], calls);
}

static void own_profiler(void)
{
    struct itimerval every = {{0, 5000}, {0, 5000}};

    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &every, NULL);
    busy(300);
    printf("its own ticks came: %d\n", calls > 10);
}

static void take_over_one(int number)
{
    struct sigaction action = {
        .sa_sigaction = count_with_info, .sa_mask = only(SIGUSR1), .sa_flags = SA_SIGINFO};

    show_action("at first", number);
    sigaction(number, &action, NULL);
    busy(50);
    raise(number);
    printf("raise: code %d\n", last_code);
    sigqueue(getpid(), number, (union sigval){0});
    printf("sigqueue: code %d\n", last_code);
    show_action("sigaction", number);
    signal(number, count);
    busy(50);
    show_action("signal", number);
    siginterrupt(number, 1);
    show_action("siginterrupt", number);
    sysv_signal(number, count);
    busy(50);
    show_action("sysv_signal", number);
    raise(number);
    show_action("after its one shot", number);
    sigignore(number);
    show_action("sigignore", number);
    printf("sigset: %d", sigset(number, SIG_HOLD) == SIG_IGN);
    printf(" %d\n", sigset(number, count) == SIG_HOLD);
    show_state("at last");
}

static void take_over(void)
{
    take_over_one(SIGURG);
    take_over_one(SIGWINCH);
}

static void reset_all(void)
{
    for (int number = -1; number <= NSIG; number++) {
        errno = 0;
        printf("%d%d ", signal(number, SIG_IGN) == SIG_ERR, errno);
    }
    busy(150);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    busy(150);
}

static void *sleep_and_count(void *interrupted)
{
    struct timespec moment = {0, MS};

    while (!done)
        *(int *)interrupted += (poll(NULL, 0, 1) != 0) + (nanosleep(&moment, NULL) != 0);
    return NULL;
}

/* The busy thread itself polls, sleeps and reads too: its ticks land in those calls. */
static void sleep_beside_work(void)
{
    static char block[8 << 20];
    FILE *zero = fopen("/dev/zero", "re");
    int interrupted = 0, own = 0, short_reads = 0;
    pthread_t thread;

    pthread_create(&thread, NULL, sleep_and_count, &interrupted);
    for (int round = 0; round < 150; round++) {
        busy(2);
        short_reads += read(fileno(zero), block, sizeof(block)) != sizeof(block);
        for (int i = 0; i < 20; i++)
            own += (poll(NULL, 0, 0) != 0) + (usleep(1) != 0);
    }
    done = 1;
    pthread_join(thread, NULL);
    printf("interrupted %d and %d, short reads %d\n", interrupted, own, short_reads);
    fclose(zero);
}

static void *compute(void *unused)
{
    computing = 1;
    busy(400);
    done = 1;
    return unused;
}

static void lowest_descriptor(void)
{
    int lowest = open("/dev/null", O_RDONLY), surprises = 0;
    pthread_t thread;

    pthread_create(&thread, NULL, compute, NULL);
    /* Opening a perf event, as a new thread does for a short interval, takes a descriptor. */
    while (!computing)
        usleep(1000);
    for (int fd = lowest; !done; surprises += fd != lowest) {
        close(fd);
        fd = open("/dev/null", O_RDONLY);
    }
    pthread_join(thread, NULL);
    printf("surprises %d\n", surprises);
}

/* The signal is blocked while this runs, so a tick on the same one would wait there. */
static void compute_and_ask_again(int signal)
{
    spend(10 * MS);
    if (++calls < 10)
        raise(signal);
}

static void none_is_lost(void)
{
    signal(SIGURG, compute_and_ask_again);
    raise(SIGURG);
    printf("calls %d\n", calls);
    busy(300);
}

/* Memory with nothing accessible below it. */
static char *guarded(size_t bytes)
{
    size_t page = (size_t)getpagesize();
    char *pages =
        mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    require(pages != MAP_FAILED && mprotect(pages, page, PROT_NONE) == 0, "mmap");
    return pages + page;
}

static void coroutine(void)
{
    static char block[1 << 20];

    for (int i = 0; i < 100; i++) {
        busy(3);
        require(read(zeros, block, sizeof(block)) > 0, "read");
    }
}

/* Enough for a wrapped call, but not for a signal frame or a stack walk as well. */
static void tiny_stack(void)
{
    ucontext_t home, away;

    /* The first use of a function may run the dynamic linker. */
    busy(1);
    zeros = open("/dev/zero", O_RDONLY);
    require(read(zeros, &home, 1) == 1, "read");
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = guarded(4096), .ss_size = 2560};
    away.uc_link = &home;
    makecontext(&away, coroutine, 0);
    swapcontext(&home, &away);
    puts("back");
}

static void show_signal_stack(const char *when)
{
    stack_t stack;

    sigaltstack(NULL, &stack);
    printf("%s: flags %d, size %zu\n", when, stack.ss_flags, stack.ss_size);
}

static void compute_in_handler(int signal)
{
    spend(signal ? 30 * MS : 0);
    calls++;
}

static void small_signal_stack(void)
{
    stack_t own = {.ss_sp = guarded(8192), .ss_size = 8192};

    show_signal_stack("at first");
    require(sigaltstack(&own, NULL) == 0, "sigaltstack");
    show_signal_stack("its own");
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = compute_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    busy(150);
    raise(SIGUSR1);
    show_action("on its own stack", SIGUSR1);

    own.ss_size = 2048;
    printf("too small for any signal: %d\n", sigaltstack(&own, NULL));
    spend(30 * MS);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    show_signal_stack("disabled");
    busy(150);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"own-profiler", own_profiler},
        {"take-over", take_over},
        {"none-is-lost", none_is_lost},
        {"reset-all", reset_all},
        {"sleep-beside-work", sleep_beside_work},
        {"lowest-descriptor", lowest_descriptor},
        {"tiny-stack", tiny_stack},
        {"small-signal-stack", small_signal_stack},
        {NULL},
    };

    return run_scenario(scenarios, argc, argv);
}
