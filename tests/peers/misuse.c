/* Gives the waiting calls bad arguments, and prints what each returns and leaves in errno. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SHOW(call) (errno = EDOM, show(#call, (long)(call)))

static void show(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, errno);
}

static void try_polls(void *bad, int fd)
{
    struct timespec brief = {.tv_nsec = 1000};
    int set = epoll_create1(0);

    SHOW(poll(bad, 2, 1));
    SHOW(poll(&(struct pollfd){999, POLLIN}, 1, 1));
    SHOW(ppoll(bad, 2, &brief, NULL));
    SHOW(select(fd + 1, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1}));
    SHOW(pselect(64, bad, NULL, NULL, &brief, NULL));
    SHOW(pselect(-1, bad, NULL, NULL, &brief, NULL));
    SHOW(epoll_ctl(set, EPOLL_CTL_ADD, fd, bad));
    SHOW(epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLOUT}));
    SHOW(epoll_wait(set, bad, 1, 1));
    SHOW(epoll_wait(-1, bad, 1, 1));
    SHOW(epoll_ctl(set, EPOLL_CTL_DEL, fd, bad));
}

static void try_sockets(void *bad, int fd)
{
    struct sockaddr_in own = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(own);
    char byte = 0;

    SHOW(connect(fd, bad, size));
    SHOW(connect(fd, (void *)&own, 1));
    SHOW(connect(fd, (void *)&own, ~0U));
    SHOW(connect(-1, (void *)&own, size));
    SHOW(accept(fd, bad, bad));
    SHOW(sendto(fd, &byte, 1, 0, bad, size));
    SHOW(sendmsg(fd, bad, 0));
    SHOW(sendmmsg(fd, bad, 1, 0));
    SHOW(recvmsg(fd, bad, MSG_DONTWAIT));
    SHOW(recvmmsg(fd, bad, 1, MSG_DONTWAIT, NULL));
    SHOW(bind(fd, (void *)&own, size) || getsockname(fd, (void *)&own, &size));
    SHOW(sendto(fd, &byte, 1, 0, (void *)&own, size));
    SHOW(recvfrom(fd, &byte, 1, MSG_PEEK, (void *)&own, bad));
    /* Room for only the start of the sender's address. */
    size = 4;
    SHOW(recvfrom(fd, &byte, 1, 0, bad, &size));
}

int main(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *unreadable = pages + page, *bad_pointers[] = {(void *)8, unreadable, pages + page - 8};

    mprotect(unreadable, page, PROT_NONE);
    for (size_t i = 0; i < sizeof(bad_pointers) / sizeof(*bad_pointers); i++) {
        void *bad = bad_pointers[i];

        try_polls(bad, socket(AF_INET, SOCK_DGRAM, 0));
        try_sockets(bad, socket(AF_INET, SOCK_DGRAM, 0));
        SHOW(nanosleep(bad, NULL));
        SHOW(waitpid(-1, bad, 0));
        SHOW(truncate(bad, 0));
        SHOW(readlink(bad, pages, 1));
        SHOW(posix_fadvise(-1, 0, 0, 0));
    }
    return 0;
}
