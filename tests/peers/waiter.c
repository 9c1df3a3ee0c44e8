/*
 * Waits in every way, each in a process of its own, and prints for each its name, its line, the
 * time that it took, and how much of that it was awake. With "forever", the waits take an hour.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "../io/workload.h"
#include "../queued.h"

#define TIMED(call) (start_clocks(), (void)!(call), print_time(__func__, __LINE__))

static struct timespec span = {.tv_sec = 1};
static long began_ns, began_awake_ns;

static long now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* On a CPU, or waiting for one. */
static long awake_ns(void)
{
    long queued = (long)queued_ns();

    return now_ns(CLOCK_THREAD_CPUTIME_ID) + queued;
}

static void start_clocks(void)
{
    began_awake_ns = awake_ns();
    began_ns = now_ns(CLOCK_MONOTONIC);
}

static void print_time(const char *name, int line)
{
    long time_ns = now_ns(CLOCK_MONOTONIC) - began_ns;

    printf("%s %d %ld %ld\n", name, line, time_ns, awake_ns() - began_awake_ns);
}

static int span_ms(void)
{
    return (int)span.tv_sec * 1000;
}

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = {AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    return address;
}

static int listen_at(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    must(bind(fd, (void *)&address, sizeof(address)) == 0 && listen(fd, 0) == 0);
    return fd;
}

static int connect_to(const char *path)
{
    struct sockaddr_un address = address_of(path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    must(connect(fd, (void *)&address, sizeof(address)) == 0);
    return fd;
}

static int quiet_pipe(void)
{
    int fds[2];

    must(pipe(fds) == 0);
    return fds[0];
}

static int quiet_socket(const char *path)
{
    listen_at(path);
    return connect_to(path);
}

/* 0 in a child, once the span has passed. */
static pid_t later(void)
{
    pid_t child = fork();

    if (child == 0)
        nanosleep(&span, NULL);
    return child;
}

static int slow_socket(const char *path)
{
    int listener = listen_at(path), fd = connect_to(path);

    if (later() == 0)
        _exit(write(accept(listener, NULL, NULL), "x", 1) != 1);
    return fd;
}

static pid_t slow_child(void)
{
    pid_t child = fork();

    if (child == 0)
        _exit(execlp("sleep", "sleep", span.tv_sec == 1 ? "1" : "3600", NULL));
    return child;
}

static void reap_all(void)
{
    while (wait(NULL) > 0)
        continue;
}

static void ignore(int signal)
{
    (void)signal;
}

static sigset_t slow_signal(int how)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    signal(SIGALRM, ignore);
    sigprocmask(how, &set, NULL);
    alarm((unsigned)span.tv_sec);
    return set;
}

/* Either may be -1. The data is nothing like a descriptor. */
static int epoll_of(int first, int second)
{
    int set = epoll_create1(0);

    epoll_ctl(set, EPOLL_CTL_ADD, first, &(struct epoll_event){EPOLLIN, {.ptr = &span}});
    epoll_ctl(set, EPOLL_CTL_ADD, second, &(struct epoll_event){EPOLLIN, {.ptr = &began_ns}});
    return set;
}

static fd_set set_of(int first, int second)
{
    fd_set set;

    FD_ZERO(&set);
    FD_SET(first, &set);
    FD_SET(second, &set);
    return set;
}

static void in_sleep(void)
{
    TIMED(sleep((unsigned)span.tv_sec));
}

static void in_usleep(void)
{
    TIMED(usleep((useconds_t)span.tv_sec * 1000000U));
}

static void in_nanosleep(void)
{
    TIMED(nanosleep(&span, NULL));
}

static void in_clock_nanosleep(void)
{
    TIMED(clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL));
}

static void in_thrd_sleep(void)
{
    TIMED(thrd_sleep(&span, NULL));
}

static void poll_on_nothing(void)
{
    TIMED(poll(&(struct pollfd){-1}, 1, span_ms()));
}

static void select_on_nothing(void)
{
    TIMED(select(0, NULL, NULL, NULL, &(struct timeval){span.tv_sec}));
}

static void epoll_on_nothing(void)
{
    int set = epoll_of(-1, -1);

    TIMED(epoll_wait(set, &(struct epoll_event){0}, 1, span_ms()));
}

static void poll_on_pipe(void)
{
    struct pollfd fd = {quiet_pipe(), POLLIN};

    TIMED(poll(&fd, 1, span_ms()));
}

static void ppoll_on_socket(void)
{
    struct pollfd fd = {quiet_socket(__func__), POLLIN};

    TIMED(ppoll(&fd, 1, &span, NULL));
}

static void pselect_on_socket(void)
{
    int fd = quiet_socket(__func__);
    fd_set set = set_of(fd, fd);

    TIMED(pselect(fd + 1, &set, NULL, NULL, &span, NULL));
}

static void epoll_on_socket(void)
{
    int removed = quiet_pipe(), set = epoll_of(removed, quiet_socket(__func__));

    must(epoll_ctl(set, EPOLL_CTL_DEL, removed, NULL) == 0);
    TIMED(epoll_pwait(set, &(struct epoll_event){0}, 1, span_ms(), NULL));
}

static void poll_on_two(void)
{
    struct pollfd fds[] = {{quiet_pipe(), POLLIN}, {quiet_socket(__func__), POLLIN}};

    TIMED(poll(fds, 2, span_ms()));
}

static void epoll_on_two(void)
{
    int set = epoll_of(quiet_pipe(), quiet_socket(__func__));

    TIMED(epoll_wait(set, &(struct epoll_event){0}, 1, span_ms()));
}

static void poll_ended_by_socket(void)
{
    struct pollfd fds[] = {{quiet_pipe(), POLLIN}, {slow_socket(__func__), POLLIN}};

    TIMED(poll(fds, 2, -1));
}

static void select_ended_by_socket(void)
{
    fd_set set = set_of(quiet_pipe(), slow_socket(__func__));

    TIMED(select(FD_SETSIZE, &set, NULL, NULL, NULL));
}

static void epoll_ended_by_socket(void)
{
    int set = epoll_of(slow_socket(__func__), quiet_pipe());
    struct epoll_event events[2];

    TIMED(epoll_wait(set, events, 2, -1));
}

static void read_on_socket(void)
{
    int fd = slow_socket(__func__);

    TIMED(read(fd, &(char){0}, 1));
}

static void in_accept(void)
{
    int listener = listen_at(__func__);

    if (later() == 0)
        _exit(connect_to(__func__) < 0);
    TIMED(accept(listener, NULL, NULL));
}

/* The first connection fills the backlog. */
static void in_connect(void)
{
    struct sockaddr_un address = address_of(__func__);
    int listener = listen_at(__func__), fd = socket(AF_UNIX, SOCK_STREAM, 0);

    connect_to(__func__);
    if (later() == 0)
        _exit(accept(listener, NULL, NULL) < 0);
    TIMED(connect(fd, (void *)&address, sizeof(address)));
}

static void in_wait(void)
{
    slow_child();
    TIMED(wait(NULL));
}

static void in_wait4(void)
{
    pid_t child = slow_child();

    TIMED(wait4(child, NULL, 0, NULL));
}

static void in_waitid(void)
{
    pid_t child = slow_child();

    TIMED(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED));
}

static const char *slow_command(void)
{
    return span.tv_sec == 1 ? "exec sleep 1" : "exec sleep 3600";
}

static void in_system(void)
{
    TIMED(system(slow_command())); // NOLINT(cert-env33-c)
}

static void in_pclose(void)
{
    FILE *stream = popen(slow_command(), "r"); // NOLINT(cert-env33-c)

    must(stream);
    TIMED(pclose(stream));
}

/* Opening it to read takes the span. */
static const char *slow_fifo(const char *path)
{
    must(mkfifo(path, 0600) == 0);
    if (later() == 0)
        _exit(open(path, O_WRONLY) < 0);
    return path;
}

static int open_then_exec(void *path)
{
    must(open(path, O_RDONLY) >= 0);
    _exit(execlp("true", "true", NULL));
}

static void in_vfork(void)
{
    void *path = (void *)slow_fifo(__func__);

    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    TIMED(vfork() || open_then_exec(path));
    reap_all();
}

static void in_clone(void)
{
    static char stack[1 << 18];
    void *path = (void *)slow_fifo(__func__);

    TIMED(clone(open_then_exec, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, path));
    reap_all();
}

static void in_posix_spawn(void)
{
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, slow_fifo(__func__), O_RDONLY, 0);
    TIMED(posix_spawnp(NULL, "true", &actions, NULL, (char *[]){"true", NULL}, environ));
    reap_all();
}

static void in_pause(void)
{
    slow_signal(SIG_UNBLOCK);
    TIMED(pause());
}

static void in_sigsuspend(void)
{
    sigset_t set = slow_signal(SIG_BLOCK);

    sigemptyset(&set);
    TIMED(sigsuspend(&set));
}

static void in_sigwait(void)
{
    sigset_t set = slow_signal(SIG_BLOCK);

    TIMED(sigwait(&set, &(int){0}));
}

// clang-format off
static void (*const ways[])(void) = {
    in_sleep, in_usleep, in_nanosleep, in_clock_nanosleep, in_thrd_sleep,
    poll_on_nothing, select_on_nothing, epoll_on_nothing,
    poll_on_pipe, ppoll_on_socket, pselect_on_socket, epoll_on_socket, poll_on_two, epoll_on_two,
    poll_ended_by_socket, select_ended_by_socket, epoll_ended_by_socket,
    read_on_socket, in_accept, in_connect,
    in_wait, in_wait4, in_waitid, in_system, in_pclose, in_vfork, in_clone, in_posix_spawn,
    in_pause, in_sigsuspend, in_sigwait,
};
// clang-format on

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "forever") == 0)
        span.tv_sec = 3600;
    for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
        if (fork() == 0) {
            ways[i]();
            return 0;
        }
        /* So that they do not all want a CPU at once. */
        usleep(15000);
    }
    reap_all();
    return 0;
}
