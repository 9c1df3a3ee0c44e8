/* Parents and children whose bytes are easy to miscount. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <threads.h>

#include "workload.h"

enum {
    CHILDREN = 4,
};

static void idle_children(char **arguments)
{
    (void)arguments;
    append("parent", 1 << 20);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();

        if (child == 0)
            exit(0);
        status_of(child);
    }
}

/* Worker N writes N blocks, and ends in a way of its own. */
static void workers(char **arguments)
{
    (void)arguments;
    for (int n = 1; n <= 6; n++) {
        pid_t child = fork();

        if (child != 0) {
            printf("%d %d\n", n, child);
            fflush(stdout);
            status_of(child);
            continue;
        }
        for (int i = 0; i < n; i++)
            append("blocks", 4096);
        if (n == 1)
            _exit(1);
        if (n == 2)
            _Exit(2);
        if (n == 3)
            quick_exit(3);
        if (n == 4)
            exit(256 + 4);
        must(raise(n == 5 ? SIGTERM : SIGKILL), "raise");
    }
}

static void redirect(char **arguments)
{
    char *echo[] = {"echo", "12345", NULL};
    int kept = create("kept"), other = create("other");
    pid_t child = -1;

    put(kept, 100);
    if (strcmp(arguments[0], "posix_spawn") == 0) {
        posix_spawn_file_actions_t actions;

        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, other, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, other, kept);
        posix_spawn_file_actions_addclose(&actions, other);
        posix_spawn(&child, "/bin/echo", &actions, NULL, echo, environ);
        posix_spawn_file_actions_destroy(&actions);
        // NOLINTBEGIN(clang-analyzer-*vfork, clang-analyzer-unix.Vfork)
    } else if ((child = vfork()) == 0) {
        dup2(other, STDOUT_FILENO);
        dup2(other, kept);
        close(other);
        must(chdir("/"), "chdir");
        execv("/bin/echo", echo);
        _exit(126);
        // NOLINTEND(clang-analyzer-*vfork, clang-analyzer-unix.Vfork)
    }
    status_of(child);
    put(kept, 100);
    put(other, 10);
    append("later", 1);
}

static atomic_bool stop;

static void *write_until_stopped(void *unused)
{
    int fd = create("busy");

    while (!stop)
        put(fd, 1);
    return unused;
}

static void fork_while_busy(char **arguments)
{
    size_t bytes = strtoul(arguments[0], NULL, 10) << 20;
    pthread_t threads[3];

    must((long)mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                    -1, 0),
         "mmap");
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, write_until_stopped, NULL);
    for (long i = strtol(arguments[1], NULL, 10); i > 0; i--) {
        pid_t child = fork();

        if (child == 0) {
            append("children", 10);
            _exit(0);
        }
        if (status_of(child))
            errx(1, "a child failed");
    }
    stop = true;
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t forks_left = 150, is_child;

static void fork_in_handler(int number)
{
    int status = 0;
    pid_t child = forks_left > 0 ? fork() : -1;

    (void)number;
    is_child = child == 0;
    if (child > 0 && (waitpid(child, &status, 0) < 0 || status))
        _exit(1);
    forks_left--;
}

/* Each child returns from the handler into whatever the signal interrupted. */
static void fork_from_handler(char **arguments)
{
    int fd = create("/dev/null");

    (void)arguments;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_in_handler}, NULL);
    while (forks_left > 0 && !is_child) {
        int before = forks_left;

        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
        while (forks_left == before)
            put(fd, 1);
    }
    append(is_child ? "children" : "parent", 10);
}

static pthread_key_t key;

static void write_in_destructor(void *unused)
{
    (void)unused;
    append("destructors", 1);
}

static int short_lived(void *unused)
{
    (void)unused;
    pthread_setspecific(key, &key);
    append("threads", 1);
    return 42;
}

static void many_threads(char **arguments)
{
    pthread_key_create(&key, write_in_destructor);
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        thrd_t thread;
        int result = 0;

        if (thrd_create(&thread, short_lived, NULL) != thrd_success ||
            thrd_join(thread, &result) != thrd_success || result != 42)
            errx(1, "a thread failed");
    }
    if (arguments[1])
        pthread_exit(NULL);
}

static void *outlive(void *first_thread)
{
    pthread_join(*(pthread_t *)first_thread, NULL);
    return NULL;
}

/* The stream is flushed by the exit that the last thread makes after its own end. */
static void unflushed(char **arguments)
{
    static pthread_t first_thread, other;

    fputs("12345", fdopen(create("late"), "w"));
    first_thread = pthread_self();
    if (strcmp(arguments[0], "other") == 0)
        pthread_create(&other, NULL, outlive, &first_thread);
    pthread_exit(NULL);
}

static int append_and_end(void *unused)
{
    (void)unused;
    append("child", 777);
    return 3;
}

static void vfork_without_exec(char **arguments)
{
    static _Alignas(16) char stack[64 * 1024];

    (void)arguments;
    status_of(clone(append_and_end, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
}

static void killed_command(char **arguments)
{
    (void)arguments;
    printf("%d\n", pclose(popen("kill -KILL $$", "r"))); // NOLINT(cert-env33-c)
}

/* The child makes no wrapped call. */
static void by_clone3(char **arguments)
{
    uint64_t request[8] = {[4] = SIGCHLD};
    long child = syscall(435, request, sizeof(request));

    (void)arguments;
    if (child < 0)
        exit(77);
    if (child == 0)
        must(raise(SIGKILL), "raise");
    status_of((pid_t)child);
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {
        {"idle-children", idle_children},
        {"workers", workers},
        {"redirect", redirect},
        {"fork-while-busy", fork_while_busy},
        {"fork-from-handler", fork_from_handler},
        {"many-threads", many_threads},
        {"vfork-without-exec", vfork_without_exec},
        {"unflushed", unflushed},
        {"killed-command", killed_command},
        {"clone3", by_clone3},
        {0},
    };

    (void)count;
    return run_mode(modes, arguments);
}
