/*
 * Hangs in the way that its argument names, and prints "ready" once every thread that is going to
 * block has done so. It ends when its standard input does. The comments name lines for the tests.
 */
#include <arpa/inet.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../asleep.h"

#define OWN_FRAME __attribute__((noinline))

enum {
    CROWD = 1000,
};

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t catalog = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both;
static pthread_t last_started;
static int never_set;
static char **arguments;

static struct shared {
    _Atomic int about_to_block; /* the id of the thread that is */
    _Atomic int holding;
    pthread_mutex_t locks[2];
} * shared;

static void check(bool condition)
{
    if (!condition)
        abort();
}

static void announce(void)
{
    int nobody = 0;

    while (!__atomic_compare_exchange_n((int *)&shared->about_to_block, &nobody,
                                        (int)syscall(SYS_gettid), false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST)) {
        nobody = 0;
        sched_yield();
    }
}

static void await_blocked(int threads)
{
    for (; threads; threads--) {
        while (!shared->about_to_block)
            usleep(200);
        wait_until_asleep(shared->about_to_block);
        shared->about_to_block = 0;
    }
}

static void start(void *(*function)(void *), const char *name)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)256 * 1024);
    check(pthread_create(&last_started, &small, function, NULL) == 0);
    pthread_setname_np(last_started, name);
}

static void *debit(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both);
    announce();
    check(pthread_mutex_lock(&journal) == 0); /* debit */
    return unused;
}

static void *credit(void *unused)
{
    pthread_mutex_lock(&journal);
    pthread_barrier_wait(&both);
    announce();
    check(pthread_mutex_lock(&ledger) == 0); /* credit */
    return unused;
}

static void *credit_patiently(void *unused)
{
    pthread_mutex_lock(&journal);
    pthread_barrier_wait(&both);
    announce();
    pthread_mutex_timedlock(&ledger, &(struct timespec){time(NULL) + 1000});
    return unused;
}

static void *relock(void *unused)
{
    pthread_mutex_lock(&ledger);
    announce();
    check(pthread_mutex_lock(&ledger) == 0); /* relock */
    return unused;
}

static void *rewrite(void *unused)
{
    pthread_rwlock_wrlock(&catalog);
    pthread_barrier_wait(&both);
    announce();
    check(pthread_mutex_lock(&ledger) == 0); /* rewrite */
    return unused;
}

static void *browse(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both);
    announce();
    check(pthread_rwlock_rdlock(&catalog) == 0); /* browse */
    return unused;
}

static void *need_ledger(void *unused)
{
    announce();
    check(pthread_mutex_lock(&ledger) == 0); /* need_ledger */
    return unused;
}

static void *join_holding(void *unused)
{
    pthread_t helper;

    pthread_mutex_lock(&ledger);
    check(pthread_create(&helper, NULL, need_ledger, NULL) == 0);
    announce();
    check(pthread_join(helper, NULL) == 0); /* join_holding */
    return unused;
}

static void *forget(void *unused)
{
    pthread_mutex_lock(&ledger);
    return unused;
}

/* Leaves return addresses where the frames of later calls will have unused room. */
OWN_FRAME static void litter(void)
{
    char text[32];

    check(snprintf(text, sizeof(text), "%d", getpid()) > 0);
}

OWN_FRAME static void inner(void)
{
    volatile char unused[2048];

    unused[0] = 0;
    announce();
    /* A call that the agent lets pass, and that saves no register. */
    check(syscall(SYS_rt_sigsuspend, &(uint64_t){0}, 8) == unused[0]); /* inner */
}

OWN_FRAME static void outer(void)
{
    litter();
    inner(); /* outer */
    litter();
}

static void *unwrapped(void *unused)
{
    outer();
    litter();
    return unused;
}

static void *idle(void *unused)
{
    announce();
    while (!never_set)
        syscall(SYS_futex, &never_set, FUTEX_WAIT_PRIVATE, 0, NULL); /* idle */
    return unused;
}

static void *spin(void *unused)
{
    while (!*(volatile int *)&never_set)
        continue;
    return unused;
}

static void *ask(void *unused)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof(address);

    check(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, (struct sockaddr *)&address, &length) == 0 &&
          connect(client, (struct sockaddr *)&address, length) == 0);
    printf("%d ", ntohs(address.sin_port));
    announce();
    check(recv(client, &length, 1, 0) == 1); /* ask */
    return unused;
}

/* Nobody supplies the page. */
static void *touch(void *unused)
{
    enum {
        USER_MODE_ONLY = 1,
        BYTES = 1 << 16,
    };
    int fd = (int)syscall(SYS_userfaultfd, USER_MODE_ONLY);
    volatile char *page = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {{(uintptr_t)page, BYTES}, UFFDIO_REGISTER_MODE_MISSING};

    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) != 0 ||
        ioctl(fd, UFFDIO_REGISTER, &range) != 0)
        printf("refused ");
    announce();
    check(*page == 0); /* touch */
    pause();
    return unused;
}

/* With the next, every lock is now and then waited for by the thread that held the other. */
static void *nest_locks(void *unused)
{
    while (!never_set) {
        pthread_mutex_lock(&ledger);
        pthread_mutex_lock(&journal);
        sched_yield();
        pthread_mutex_unlock(&journal);
        pthread_mutex_unlock(&ledger);
    }
    return unused;
}

static void *alternate_locks(void *unused)
{
    for (unsigned i = 0; !never_set; i++) {
        pthread_mutex_lock(i % 2 ? &ledger : &journal);
        sched_yield();
        pthread_mutex_unlock(i % 2 ? &ledger : &journal);
    }
    return unused;
}

static void *nap(void *unused)
{
    usleep(300);
    return unused;
}

/* Threads, their stacks and the whole image come and go. */
static void churn(void)
{
    for (int round = 0; round < 4; round++) {
        pthread_t threads[8];

        for (int i = 0; i < 8; i++)
            check(pthread_create(&threads[i], NULL, nap, NULL) == 0);
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
    if (fork() == 0) {
        usleep(2000);
        _exit(0);
    }
    wait(NULL);
    execv(arguments[0], arguments);
}

static void take(const char *how, int which)
{
    int fd = open(which ? "second" : "first", O_RDWR | O_CREAT, 0600);

    if (strcmp(how, "flock") == 0)
        check(flock(fd, LOCK_EX) == 0);
    else if (strcmp(how, "ofd") == 0)
        check(fcntl(fd, F_OFD_SETLKW, &(struct flock){F_WRLCK}) == 0);
    else
        pthread_mutex_lock(&shared->locks[which]);
}

static void cross_processes(const char *how)
{
    pthread_mutexattr_t sharing;

    pthread_mutexattr_init(&sharing);
    pthread_mutexattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
    for (int which = 0; which < 2; which++) {
        pthread_mutex_init(&shared->locks[which], &sharing);
        if (fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        take(how, which);
        for (shared->holding++; shared->holding < 2;)
            usleep(200);
        announce();
        take(how, !which);
    }
    await_blocked(2);
}

static void pair(void *(*first)(void *), void *(*second)(void *))
{
    pthread_barrier_init(&both, NULL, 2);
    start(first, "first");
    start(second, "second");
    await_blocked(2);
}

static void crowd(void *(*function)(void *), int threads, int blocking)
{
    for (int i = 0; i < threads; i++) {
        start(function, "worker");
        await_blocked(blocking);
    }
}

static void set_title(char *words, const char *end)
{
    memset(words, 0, (size_t)(end - words));
    snprintf(words, (size_t)(end - words), "shop: till 3 idle");
}

static bool is(const char *scenario)
{
    return strcmp(arguments[1], scenario) == 0;
}

static void hang(void)
{
    if (is("mutexes"))
        pair(debit, credit);
    else if (is("timed"))
        pair(debit, credit_patiently);
    else if (is("rwlock"))
        pair(rewrite, browse);
    else if (is("relock"))
        crowd(relock, 1, 1);
    else if (is("join"))
        crowd(join_holding, 1, 2);
    else if (is("unwrapped"))
        crowd(unwrapped, 1, 1);
    else if (is("crowd"))
        crowd(idle, CROWD, 1);
    else if (is("spin"))
        crowd(spin, 1, 0);
    else if (is("peer"))
        crowd(ask, 1, 1);
    else if (is("fault"))
        crowd(touch, 1, 1);
    else if (is("churn"))
        churn();
    else if (is("title"))
        set_title(arguments[0], strchr(arguments[1], '\0'));
    else if (is("forgotten")) {
        start(forget, "gone");
        pthread_join(last_started, NULL);
        crowd(need_ledger, 1, 1);
    } else if (is("moving")) {
        crowd(nest_locks, 2, 0);
        crowd(alternate_locks, 2, 0);
    } else {
        cross_processes(arguments[1]);
    }
}

int main(int count, char **words)
{
    char byte;

    arguments = words;
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    check(count >= 2 && shared != MAP_FAILED);
    if (count > 2)
        prctl(PR_SET_DUMPABLE, 0);
    hang();
    puts("ready");
    fflush(stdout);
    return (int)read(STDIN_FILENO, &byte, 1);
}
