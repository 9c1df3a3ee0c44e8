/*
 * A slow data loader. Four workers fetch batches for a training loop. One mistake costs most of the
 * run: see what `ais-stats loader` says, then try `loader --fixed`.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    BATCHES_EACH = 30,
    ROUND_TRIP_US = 8000,
    OPERATIONS_IN_A_STEP = 1000000,
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned cached_batches;
static sem_t ready_batches;
static bool is_fixed;

/* The sleep stands for a request to a remote store. */
static void download(void)
{
    usleep(ROUND_TRIP_US);
}

static void fetch_batch(void)
{
    if (is_fixed)
        download();
    pthread_mutex_lock(&cache_lock);
    if (!is_fixed)
        download();
    cached_batches++;
    pthread_mutex_unlock(&cache_lock);
}

static void *work(void *unused)
{
    for (int batch = 0; batch < BATCHES_EACH; batch++) {
        fetch_batch();
        sem_post(&ready_batches);
    }
    return unused;
}

static uint64_t step(uint64_t weights)
{
    for (int i = 0; i < OPERATIONS_IN_A_STEP; i++)
        weights = (weights ^ weights >> 29) * 0x9e3779b97f4a7c15 + 1;
    return weights;
}

static uint64_t train(void)
{
    uint64_t weights = 0;

    for (int batch = 0; batch < WORKERS * BATCHES_EACH; batch++) {
        sem_wait(&ready_batches);
        weights = step(weights);
    }
    return weights;
}

int main(int argc, char **argv)
{
    pthread_t workers[WORKERS];

    is_fixed = argc == 2 && strcmp(argv[1], "--fixed") == 0;
    if (argc > 1 && !is_fixed) {
        fprintf(stderr, "usage: loader [--fixed]\n");
        return 2;
    }
    sem_init(&ready_batches, 0, 0);
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&workers[i], NULL, work, NULL) != 0) {
            fprintf(stderr, "loader: cannot start a worker\n");
            return 1;
        }
    }

    uint64_t weights = train();

    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return !weights || cached_batches != WORKERS * BATCHES_EACH;
}
