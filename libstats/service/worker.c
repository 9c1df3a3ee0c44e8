#include "service/context.h"

#include <signal.h>

#include "base/clocks.h"
#include "base/failure.h"

/* False once the worker is stopping. */
static bool rest(struct worker *worker, unsigned milliseconds)
{
    struct timespec now;

    /* The wait goes by the process's own clock, shifted or not. */
    clock_gettime(CLOCK_MONOTONIC, &now);

    uint64_t until_ns = timespec_ns(now) + milliseconds * MILLISECOND;
    struct timespec until = {until_ns / SECOND, until_ns % SECOND};

    pthread_mutex_lock(&worker->lock);
    while (!worker->stopping && pthread_cond_timedwait(&worker->stop, &worker->lock, &until) == 0)
        continue;

    bool stopping = worker->stopping;

    pthread_mutex_unlock(&worker->lock);
    return !stopping;
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    pthread_setname_np(pthread_self(), "ais-sampling");
    while (rest(worker, worker->task(worker->argument)))
        continue;
    return NULL;
}

static void dismantle(struct worker *worker)
{
    pthread_cond_destroy(&worker->stop);
    pthread_mutex_destroy(&worker->lock);
    worker->task = NULL;
}

enum ais_status worker_start(struct worker *worker, worker_task *task, void *argument)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
    pthread_condattr_t attributes;
    sigset_t blocked, before;

    *worker = (struct worker){task, argument, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->stop, &attributes);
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
    if (!worker->task)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_signal(&worker->stop);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    dismantle(worker);
}
