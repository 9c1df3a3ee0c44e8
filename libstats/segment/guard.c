#include "segment/guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

struct guard {
    const char *base;
    size_t bytes;
    sigjmp_buf escape;
};

static __thread struct guard *volatile guarding __attribute__((tls_model("initial-exec")));
static pthread_mutex_t handler_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned handler_users;
static struct sigaction displaced;

static void on_bus_error(int signal, siginfo_t *info, void *context)
{
    struct guard *guard = guarding;
    bool fault = info->si_code > 0;

    if (guard && fault && (uintptr_t)info->si_addr - (uintptr_t)guard->base < guard->bytes)
        siglongjmp(guard->escape, 1);
    if (displaced.sa_handler == SIG_DFL || displaced.sa_handler == SIG_IGN) {
        /* A fault happens again on return, and then takes its old course. */
        sigaction(SIGBUS, &displaced, NULL);
        if (!fault)
            raise(SIGBUS);
    } else if (displaced.sa_flags & SA_SIGINFO) {
        displaced.sa_sigaction(signal, info, context);
    } else {
        displaced.sa_handler(signal);
    }
}

static void take_handler(void)
{
    const struct sigaction ours = {.sa_sigaction = on_bus_error,
                                   .sa_flags = SA_SIGINFO | SA_NODEFER};

    pthread_mutex_lock(&handler_lock);
    if (handler_users++ == 0)
        sigaction(SIGBUS, &ours, &displaced);
    pthread_mutex_unlock(&handler_lock);
}

static void return_handler(void)
{
    pthread_mutex_lock(&handler_lock);
    if (--handler_users == 0)
        sigaction(SIGBUS, &displaced, NULL);
    pthread_mutex_unlock(&handler_lock);
}

static bool attempt(struct guard *guard, segment_reader *read, void *context,
                    enum ais_status *status)
{
    if (sigsetjmp(guard->escape, 0))
        return false;
    *status = read(guard->base, guard->bytes, context);
    return true;
}

bool guarded_read(const char *base, size_t bytes, segment_reader *read, void *context,
                  enum ais_status *status)
{
    struct guard guard = {.base = base, .bytes = bytes}, *outer = guarding;
    sigset_t bus_error, mask;

    /* A fault whose signal is blocked kills. */
    sigemptyset(&bus_error);
    sigaddset(&bus_error, SIGBUS);
    take_handler();
    pthread_sigmask(SIG_UNBLOCK, &bus_error, &mask);
    guarding = &guard;

    bool whole = attempt(&guard, read, context, status);

    guarding = outer;
    if (sigismember(&mask, SIGBUS))
        pthread_sigmask(SIG_BLOCK, &bus_error, NULL);
    return_handler();
    return whole;
}
