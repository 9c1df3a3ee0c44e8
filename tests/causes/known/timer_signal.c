/* Is paced by the signal of an interval timer. */
#include <signal.h>
#include <sys/time.h>

#include "company.h"

STEP void next_frame(const sigset_t *alarm)
{
    sigwaitinfo(alarm, NULL); /* CAUSE */
}

int main(void)
{
    struct itimerval period = {.it_value = {0, 60000}};
    sigset_t alarm;

    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    start_idle_threads();
    for (int i = 0; i < 10; i++) {
        COMPUTE(4);
        setitimer(ITIMER_REAL, &period, NULL);
        next_frame(&alarm);
    }
}
