#include "service/worker.h"

#include <signal.h>
#include <time.h>

#include "base/failure.h"

uint64_t monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* False once the worker is dismissed. */
static bool rest(struct worker *worker, unsigned milliseconds)
{
    uint64_t until_ns = monotonic_ns() + milliseconds * 1000000ULL;
    struct timespec until = {until_ns / 1000000000, until_ns % 1000000000};

    pthread_mutex_lock(&worker->lock);
    while (!worker->dismissed &&
           pthread_cond_timedwait(&worker->dismissal, &worker->lock, &until) == 0)
        continue;

    bool dismissed = worker->dismissed;

    pthread_mutex_unlock(&worker->lock);
    return !dismissed;
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    pthread_setname_np(pthread_self(), "ais-sampling");
    while (rest(worker, worker->chore(worker->argument)))
        continue;
    return NULL;
}

static void dismantle(struct worker *worker)
{
    pthread_cond_destroy(&worker->dismissal);
    pthread_mutex_destroy(&worker->lock);
    worker->chore = NULL;
}

enum ais_status worker_start(struct worker *worker, worker_chore *chore, void *argument)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
    pthread_condattr_t attributes;
    sigset_t blocked, before;

    *worker = (struct worker){chore, argument, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->dismissal, &attributes);
    pthread_condattr_destroy(&attributes);

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);

    int error = pthread_create(&worker->thread, NULL, work, worker);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        return AIS_OK;
    dismantle(worker);
    return fail_errno(error, "cannot start a thread for the sampling service");
}

void worker_stop(struct worker *worker)
{
    if (!worker->chore)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->dismissed = true;
    pthread_cond_signal(&worker->dismissal);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    dismantle(worker);
}
