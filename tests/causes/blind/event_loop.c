// An epoll loop hands thumbnails to a worker and hears of each through an eventfd, as libuv does.
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

static sem_t work;
static int done;
static volatile float pixel;

static void resize(void)
{
    for (int i = 0; i < 10000000; i++)     // CAUSE
        pixel = pixel * 0.25f + (i & 255); // CAUSE
}

static void *worker(void *unused)
{
    while (sem_wait(&work) == 0) {
        resize();
        eventfd_write(done, 1);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    int loop = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    done = eventfd(0, 0);
    sem_init(&work, 0, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 600}, NULL);
    epoll_ctl(loop, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN, {.fd = timer}});
    epoll_ctl(loop, EPOLL_CTL_ADD, done, &(struct epoll_event){EPOLLIN, {.fd = done}});
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < 20; i++) {
        struct epoll_event event;
        eventfd_t count;
        sem_post(&work);
        epoll_wait(loop, &event, 1, -1);
        eventfd_read(event.data.fd, &count);
    }
}
