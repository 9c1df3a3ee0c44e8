/* Waits once in each way, for a thread that lets it go on a little later. */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <threads.h>

#include "clocked.h"

enum {
    DELAY_US = 60 * 1000,
    LONG_MS = 60 * 1000,
};

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_once_t setup = PTHREAD_ONCE_INIT;
static once_flag c11_setup = ONCE_FLAG_INIT;
static pthread_barrier_t meeting;
static sem_t tokens;
static mtx_t c11_gate;
static cnd_t c11_changed;
static uint32_t word;
static int set, queue, their_file;

static struct {
    long counts[8];
    pthread_mutex_t lock;
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct message {
    long type;
};

static bool in_the_way;

/* The first thread does not sleep until it is in its wait. */
static void linger(void)
{
    __atomic_store_n(&in_the_way, true, __ATOMIC_RELEASE);
    wait_until_asleep(getpid());
    usleep(DELAY_US);
}

static void *run(void *function)
{
    ((void (*)(void))function)();
    return NULL;
}

static pthread_t opponent;

static void against(void (*function)(void))
{
    in_the_way = false;
    pthread_create(&opponent, NULL, run, (void *)function);
    while (!__atomic_load_n(&in_the_way, __ATOMIC_ACQUIRE))
        sched_yield();
}

static void settle(void)
{
    pthread_join(opponent, NULL);
}

static void hold(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    linger();
    pthread_mutex_unlock(mutex);
}

static void hold_gate(void)
{
    hold(&gate);
}

static void hold_ledger(void)
{
    hold(&ledger.lock);
}

static void hold_c11_gate(void)
{
    mtx_lock(&c11_gate);
    linger();
    mtx_unlock(&c11_gate);
}

static void write_table(void)
{
    pthread_rwlock_wrlock(&table);
    linger();
    pthread_rwlock_unlock(&table);
}

static void read_table(void)
{
    pthread_rwlock_rdlock(&table);
    linger();
    pthread_rwlock_unlock(&table);
}

static void set_up(void)
{
    pthread_once(&setup, linger);
}

static void set_up_c11(void)
{
    call_once(&c11_setup, linger);
}

static void locks(void)
{
    struct timespec until = after_ms(CLOCK_REALTIME, LONG_MS);

    against(hold_gate);
    CLOCKED(pthread_mutex_lock(&gate));
    pthread_mutex_unlock(&gate), settle(), against(hold_ledger);
    CLOCKED(pthread_mutex_timedlock(&ledger.lock, &until));
    settle(), against(hold_c11_gate);
    CLOCKED(mtx_lock(&c11_gate));
    mtx_unlock(&c11_gate), settle(), against(hold_c11_gate);
    CLOCKED(mtx_timedlock(&c11_gate, &until));
    settle(), against(write_table);
    CLOCKED(pthread_rwlock_rdlock(&table));
    pthread_rwlock_unlock(&table), settle(), against(read_table);
    CLOCKED(pthread_rwlock_wrlock(&table));
    pthread_rwlock_unlock(&table), settle(), against(write_table);
    CLOCKED(pthread_rwlock_timedrdlock(&table, &until));
    pthread_rwlock_unlock(&table), settle(), against(write_table);
    CLOCKED(pthread_rwlock_timedwrlock(&table, &until));
    pthread_rwlock_unlock(&table), settle(), against(set_up);
    CLOCKED(pthread_once(&setup, abort));
    settle(), against(set_up_c11);
    CLOCKED(call_once(&c11_setup, abort));
    settle();
}

static void signal_change(void)
{
    linger();
    pthread_cond_signal(&changed);
    cnd_signal(&c11_changed);
}

static void post(void)
{
    linger();
    sem_post(&tokens);
}

static void meet(void)
{
    linger();
    pthread_barrier_wait(&meeting);
}

static void wake(void)
{
    linger();
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

static void handovers(void)
{
    struct timespec until = after_ms(CLOCK_REALTIME, LONG_MS);

    pthread_mutex_lock(&gate), mtx_lock(&c11_gate), against(signal_change);
    CLOCKED(pthread_cond_wait(&changed, &gate));
    settle(), against(signal_change);
    CLOCKED(pthread_cond_timedwait(&changed, &gate, &until));
    settle(), against(signal_change);
    CLOCKED(cnd_wait(&c11_changed, &c11_gate));
    settle(), against(signal_change);
    CLOCKED(cnd_timedwait(&c11_changed, &c11_gate, &until));
    settle(), against(post);
    CLOCKED(sem_wait(&tokens));
    settle(), against(post);
    CLOCKED(sem_timedwait(&tokens, &until));
    settle(), against(meet);
    CLOCKED(pthread_barrier_wait(&meeting));
    settle(), against(wake);
    CLOCKED(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL));
    settle(), against(linger);
    CLOCKED(pthread_join(opponent, NULL));
    against(linger);
    CLOCKED(pthread_timedjoin_np(opponent, NULL, &until));
    against(linger);
    CLOCKED(thrd_join(opponent, NULL));
}

#if __GLIBC_PREREQ(2, 31)
static void by_clock(void)
{
    struct timespec until = after_ms(CLOCK_MONOTONIC, LONG_MS);

    against(hold_gate);
    CLOCKED(pthread_mutex_clocklock(&gate, CLOCK_MONOTONIC, &until));
    settle(), against(signal_change);
    CLOCKED(pthread_cond_clockwait(&changed, &gate, CLOCK_MONOTONIC, &until));
    settle(), against(write_table);
    CLOCKED(pthread_rwlock_clockrdlock(&table, CLOCK_MONOTONIC, &until));
    pthread_rwlock_unlock(&table), settle(), against(read_table);
    CLOCKED(pthread_rwlock_clockwrlock(&table, CLOCK_MONOTONIC, &until));
    settle(), against(post);
    CLOCKED(sem_clockwait(&tokens, CLOCK_MONOTONIC, &until));
    settle(), against(linger);
    CLOCKED(pthread_clockjoin_np(opponent, NULL, CLOCK_MONOTONIC, &until));
}
#endif

static void hold_whole_file(void)
{
    flock(their_file, LOCK_EX);
    linger();
    flock(their_file, LOCK_UN);
}

/* A lock of the open file, which stands in the way of this process's own too. */
static void hold_range(void)
{
    fcntl(their_file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK});
    linger();
    fcntl(their_file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

static void raise_set(void)
{
    linger();
    semop(set, &(struct sembuf){.sem_op = 1}, 1);
}

static void send_message(void)
{
    linger();
    msgsnd(queue, &(struct message){1}, 0, IPC_NOWAIT);
}

static void in_the_kernel(void)
{
    int file = open("locked", O_RDWR | O_CREAT, 0600);
    struct flock range = {.l_type = F_WRLCK};
    struct sembuf down = {.sem_op = -1};
    struct timespec time = {.tv_sec = LONG_MS / 1000};
    struct message message;

    their_file = open("locked", O_RDWR);
    set = semget(IPC_PRIVATE, 1, 0600);
    queue = msgget(IPC_PRIVATE, 0600);
    against(hold_whole_file);
    CLOCKED(flock(file, LOCK_SH));
    settle(), against(hold_range);
    CLOCKED(lockf(file, F_LOCK, 0));
    (void)!lockf(file, F_ULOCK, 0), settle(), against(hold_range);
    CLOCKED(fcntl(file, F_SETLKW, &range));
    (void)!lockf(file, F_ULOCK, 0), settle(), against(hold_range);
    CLOCKED(fcntl(file, F_OFD_SETLKW, &range));
    settle(), against(raise_set);
    CLOCKED(semop(set, &down, 1));
    settle(), against(raise_set);
    CLOCKED(semtimedop(set, &down, 1, &time));
    settle(), against(send_message);
    CLOCKED(msgrcv(queue, &message, 0, 0, 0));
    settle();
    semctl(set, 0, IPC_RMID);
    msgctl(queue, IPC_RMID, NULL);
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&meeting, NULL, 2);
    sem_init(&tokens, 0, 0);
    mtx_init(&c11_gate, mtx_timed);
    cnd_init(&c11_changed);
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "locks") == 0)
        locks();
    if (strcmp(argv[1], "handovers") == 0)
        handovers();
#if __GLIBC_PREREQ(2, 31)
    if (strcmp(argv[1], "by-clock") == 0)
        by_clock();
#endif
    if (strcmp(argv[1], "in-the-kernel") == 0)
        in_the_kernel();
    return 0;
}
