/* Prints what every kind of lock does in its corners. The output is the same on every run. */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/wait.h>

#include "clocked.h"

enum {
    QUEUE = 6,
    UNTOUCHED = EXDEV,
};

#define SHOW(call) (errno = UNTOUCHED, show(#call, (long)(call)))

static void show(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, errno);
}

struct task {
    void (*function)(void *);
    void *argument;
    pthread_t thread;
    pid_t tid;
};

static void *run(void *argument)
{
    struct task *task = argument;

    __atomic_store_n(&task->tid, own_tid(), __ATOMIC_RELEASE);
    task->function(task->argument);
    return NULL;
}

/* Returns once the thread is blocked. */
static void block(struct task *task, void (*function)(void *), void *argument)
{
    *task = (struct task){function, argument};
    pthread_create(&task->thread, NULL, run, task);
    while (!__atomic_load_n(&task->tid, __ATOMIC_ACQUIRE))
        sched_yield();
    wait_until_asleep(task->tid);
}

static void elsewhere(void (*function)(void *), void *argument)
{
    struct task task = {function, argument};

    pthread_create(&task.thread, NULL, run, &task);
    pthread_join(task.thread, NULL);
}

static pthread_mutex_t *make_mutex(int type, int protocol, int robustness)
{
    pthread_mutex_t *mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    printf("type %d, protocol %d, robust %d: ", type, protocol, robustness);
    SHOW(pthread_mutex_init(mutex, &attributes));
    return mutex;
}

static void time_out(void *mutex)
{
    struct timespec soon = after_ms(CLOCK_REALTIME, 2);

    SHOW(pthread_mutex_timedlock(mutex, &soon));
    SHOW(pthread_mutex_timedlock(mutex, &(struct timespec){.tv_nsec = -1}));
}

static void lock_twice(void *mutex)
{
    for (int i = 0; i < 2; i++) {
        SHOW(pthread_mutex_lock(mutex));
        SHOW(pthread_mutex_unlock(mutex));
    }
}

static void contend(int type, int protocol, int robustness)
{
    pthread_mutex_t *mutex = make_mutex(type, protocol, robustness);
    struct task task;

    SHOW(pthread_mutex_lock(mutex));
    if (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK)
        SHOW(pthread_mutex_lock(mutex));
    if (type == PTHREAD_MUTEX_RECURSIVE)
        SHOW(pthread_mutex_unlock(mutex));
    elsewhere(time_out, mutex);
    block(&task, lock_twice, mutex);
    pthread_mutex_unlock(mutex);
    pthread_join(task.thread, NULL);
    SHOW(pthread_mutex_destroy(mutex));
}

/* A child dies with the mutex, for which the parent is waiting. It is then left unrepaired. */
static void outlive(int protocol)
{
    pthread_mutex_t *mutex = make_mutex(PTHREAD_MUTEX_NORMAL, protocol, PTHREAD_MUTEX_ROBUST);
    pid_t child = fork();

    if (child == 0) {
        pthread_mutex_lock(mutex);
        wait_until_asleep(getppid());
        _exit(0);
    }
    while (!__atomic_load_n(&mutex->__data.__owner, __ATOMIC_ACQUIRE))
        sched_yield();
    lock_twice(mutex);
    SHOW(pthread_mutex_lock(mutex));
    waitpid(child, NULL, 0);
}

static pthread_mutex_t gate = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static sem_t tokens;

static void queue_at_mutex(void *name)
{
    pthread_mutex_lock(&gate);
    putchar(*(char *)name);
    pthread_mutex_unlock(&gate);
}

static void queue_at_semaphore(void *name)
{
    sem_wait(&tokens);
    putchar(*(char *)name);
    sem_post(&tokens);
}

/* A reader that comes after a waiting writer goes after it. */
static void queue_at_rwlock(void *name)
{
    *(char *)name == 'a' ? pthread_rwlock_wrlock(&table) : pthread_rwlock_rdlock(&table);
    putchar(*(char *)name == 'a' ? 'w' : 'r');
    pthread_rwlock_unlock(&table);
}

static void serve_in_order(void)
{
    static void (*const queues[])(void *) = {queue_at_mutex, queue_at_semaphore, queue_at_rwlock};
    static char names[QUEUE] = {'a', 'b', 'c', 'd', 'e', 'f'};
    struct task tasks[QUEUE];

    pthread_mutex_lock(&gate);
    pthread_rwlock_rdlock(&table);
    for (int sort = 0; sort < 3; sort++) {
        for (int i = 0; i < QUEUE; i++)
            block(&tasks[i], queues[sort], &names[i]);
        if (sort == 0)
            pthread_mutex_unlock(&gate);
        else
            sort == 1 ? sem_post(&tokens) : pthread_rwlock_unlock(&table);
        for (int i = 0; i < QUEUE; i++)
            pthread_join(tasks[i].thread, NULL);
        putchar('\n');
    }
    sem_wait(&tokens);
}

static void release_gate(void *unused)
{
    (void)unused;
    printf("cancelled with the mutex: %d\n", pthread_mutex_unlock(&gate));
}

static void wait_for_change(void *unused)
{
    pthread_mutex_lock(&gate);
    pthread_cleanup_push(release_gate, unused);
    pthread_cond_wait(&changed, &gate);
    pthread_cleanup_pop(false);
}

static void wait_for_token(void *unused)
{
    (void)unused;
    SHOW(sem_wait(&tokens));
}

static void join_task(void *task)
{
    pthread_join(((struct task *)task)->thread, NULL);
}

static void lock_file(void *fd)
{
    SHOW(fcntl(*(int *)fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}));
}

static void lock_file_when_cancelled(void *fd)
{
    pthread_cancel(pthread_self());
    lock_file(fd);
}

static void cancel(struct task *task)
{
    void *result;

    pthread_cancel(task->thread);
    SHOW(pthread_join(task->thread, &result));
    SHOW(result == PTHREAD_CANCELED);
}

static void do_nothing(int signal)
{
    (void)signal;
}

static void interrupt(void)
{
    int ours = open("locked", O_RDWR | O_CREAT, 0600), theirs = open("locked", O_RDWR);
    struct task task, joiner;

    block(&task, wait_for_change, NULL);
    block(&joiner, join_task, &task);
    cancel(&joiner);
    usleep(100 * 1000);
    cancel(&task);
    block(&task, wait_for_token, NULL);
    cancel(&task);
    elsewhere(lock_file_when_cancelled, &theirs);
    lock_file(&ours);
    block(&task, lock_file, &theirs);
    cancel(&task);

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    block(&task, wait_for_token, NULL);
    pthread_kill(task.thread, SIGUSR1);
    pthread_join(task.thread, NULL);
    block(&task, lock_file, &theirs);
    pthread_kill(task.thread, SIGUSR1);
    pthread_join(task.thread, NULL);
}

static void misuse(void)
{
    struct timespec past = {0}, bad = {.tv_nsec = -1};
    int file = open("locked", O_RDONLY);
    uint32_t word = 1;

    SHOW(pthread_cond_wait(&changed, &gate));
    SHOW(pthread_mutex_lock(&gate));
    SHOW(pthread_cond_timedwait(&changed, &gate, &past));
    SHOW(pthread_cond_timedwait(&changed, &gate, &bad));
    SHOW(pthread_mutex_unlock(&gate));
    SHOW(pthread_rwlock_wrlock(&table));
    SHOW(pthread_rwlock_rdlock(&table));
    SHOW(pthread_rwlock_timedwrlock(&table, &past));
    SHOW(sem_trywait(&tokens));
    SHOW(sem_timedwait(&tokens, &past));
    SHOW(sem_timedwait(&tokens, &bad));
    SHOW(pthread_join(pthread_self(), NULL));
    SHOW(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL));
    SHOW(syscall(SYS_futex, NULL, FUTEX_WAIT_PRIVATE, 0, NULL));
    SHOW(flock(-1, LOCK_EX));
    SHOW(flock(file, 0));
    SHOW(flock(file, LOCK_SH));
    SHOW(lockf(file, F_LOCK, 0));
    SHOW(fcntl(file, F_SETLKW, NULL));
    SHOW(semop(-1, NULL, 1));
}

#ifdef __x86_64__
/* Its pthread_cond_t is one pointer, here with a guard behind it. */
int old_wait(void **condition, pthread_mutex_t *mutex, const struct timespec *until);
__asm__(".symver old_wait, pthread_cond_timedwait@GLIBC_2.2.5");

static void wait_in_the_old_way(void)
{
    void *words[8] = {0}, *untouched[7] = {0};

    pthread_mutex_lock(&gate);
    SHOW(old_wait(words, &gate, &(struct timespec){0}));
    SHOW(words[0] && memcmp(words + 1, untouched, sizeof(untouched)) == 0);
    pthread_mutex_unlock(&gate);
}
#endif

int main(void)
{
    static const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE,
                                PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_ADAPTIVE_NP};

    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&tokens, 0, 0);
    serve_in_order();
    for (int i = 0; i < 16; i++)
        contend(types[i / 4], i & 1 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE,
                i & 2 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED);
    lock_twice(make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_PRIO_PROTECT, PTHREAD_MUTEX_STALLED));
    outlive(PTHREAD_PRIO_NONE);
    outlive(PTHREAD_PRIO_INHERIT);
    interrupt();
    misuse();
#ifdef __x86_64__
    wait_in_the_old_way();
#endif
    return 0;
}
