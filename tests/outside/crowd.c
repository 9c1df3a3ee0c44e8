/* crowd MODE: threads and their mutexes, for any libc. It ends when its input does. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;

static void *pass(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&turnstile);
        usleep(2000);
        pthread_mutex_unlock(&turnstile);
        usleep(100);
    }
    return unused;
}

static void *doze(void *unused)
{
    usleep(30000);
    return unused;
}

static void *hire(void *unused)
{
    for (pthread_t helper; pthread_create(&helper, NULL, doze, NULL) == 0;)
        pthread_join(helper, NULL);
    return unused;
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    pthread_t thread;

    if (strcmp(mode, "stuck") == 0)
        pthread_mutex_lock(&turnstile);
    for (int i = strcmp(mode, "queue") == 0 ? 100 : 1; i; i--)
        pthread_create(&thread, NULL, strcmp(mode, "helpers") == 0 ? hire : pass, NULL);
    puts("ready");
    fflush(stdout);
    if (strcmp(mode, "stuck") == 0)
        pthread_join(thread, NULL);
    return getchar() != EOF;
}
