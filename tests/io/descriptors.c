/* Moves descriptors about, and writes each byte once: every file's size is what was written to it.
 */
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/kernel.h"
#include "workload.h"

enum {
    NEW_FILE = O_WRONLY | O_CREAT | O_APPEND,
    NUMBER_CLOSE_RANGE = 436,
};

static int create(const char *path)
{
    int fd = open(path, NEW_FILE, 0600);

    must(fd >= 0);
    return fd;
}

/* No wrapper sees this. */
static int create_unseen(const char *path)
{
    return (int)kernel(SYS_openat, AT_FDCWD, path, NEW_FILE, 0600);
}

/* Enough calls to make the file busy. */
static void fill(int fd, size_t bytes)
{
    for (int i = 0; i < 40; i++)
        must(write(fd, "0123456789", bytes) == (ssize_t)bytes);
}

static void reap(pid_t child)
{
    int status;

    must(waitpid(child, &status, 0) == child && status == 0);
}

static void duplicates(void)
{
    int first = create("first"), second = create("second");

    fill(second, 1);
    fill(dup(first), 2);
    fill(fcntl(first, F_DUPFD_CLOEXEC, 700), 3);
    fill(dup3(first, second, 0), 4);
    must(dup2(-1, first) < 0 && dup2(first, first) == first);
    fill(first, 5);
    fill(dup2(fileno(fopen("streamed", "w")), STDOUT_FILENO), 6);
    printf("buffered until exit");
}

static void streams(void)
{
    char name[] = "temporary-XXXXXX", suffixed[] = "temporary-XXXXXX.log";

    fill(mkstemp(name), 1);
    fill(mkostemps(suffixed, 4, O_CLOEXEC), 2);
    must(freopen("before", "w", stdout) && printf("flushed by freopen") > 0);
    must(freopen("after", "w", stdout) && printf("after") > 0);
    must(freopen(NULL, "a", stdout) && printf("appended") > 0);

    FILE *stream = fdopen(create("adopted"), "a");

    must(fputs("adopted", stream) >= 0 && fclose(stream) == 0);
    fill(create_unseen("successor"), 3);

    /* NOLINTNEXTLINE(cert-env33-c) */
    stream = popen("cat >piped", "w");
    must(fputs("through a pipe", stream) >= 0 && pclose(stream) == 0);
    fill(create_unseen("after-pclose"), 4);
}

static void ranges(void)
{
    int fd = create("ranged");

    fill(fd, 1);
    if (syscall(NUMBER_CLOSE_RANGE, fd, fd + 9, 0) != 0)
        close(fd);
    fill(create_unseen("after-syscall"), 2);
#if __GLIBC_PREREQ(2, 34)
    if (close_range(fd, ~0U, 0) != 0)
        close(fd);
    fill(create_unseen("after-close-range"), 3);
    closefrom(fd);
    fill(create_unseen("after-closefrom"), 4);
#endif
}

static int visit(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    if (type == FTW_F)
        fill(create(path + place->base), 1);
    return 0;
}

static void directories(void)
{
    must(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0 && symlink("a/b", "link") == 0);

    int top = open(".", O_RDONLY | O_DIRECTORY), inner = open("a//b/", O_PATH);

    /* Far more than the agent checks one by one. */
    for (int i = 0; i < 300; i++) {
        must(chdir("a") == 0);
        close(create("same"));
        must(fchdir(top) == 0);

        int fd = create("same");

        must(write(fd, "x", 1) == 1 && close(fd) == 0);
    }
    fill(openat(inner, "./c", NEW_FILE, 0600), 2);
    fill(openat(inner, "../b/../same", NEW_FILE, 0600), 3);
    fill(create("link/../beside-b"), 4);
    must(nftw("a", visit, 8, FTW_CHDIR | FTW_PHYS) == 0);

    FTS *walk = fts_open((char *[]){"a", NULL}, FTS_PHYSICAL, NULL);

    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            fill(create(entry->fts_accpath), 5);
    }
    fts_close(walk);
}

static void received(void)
{
    int ends[2], sent = create("sent"), stale = create("stale");
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};

    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    fill(stale, 1);
    memcpy(CMSG_DATA(&control.header), &sent, sizeof(sent));
    must(sendmsg(ends[0], &message, 0) == 1);
    kernel(SYS_close, stale);
    must(recvmsg(ends[1], &message, 0) == 1);
    fill(stale, 2);
}

static void replaced(void)
{
    int fd = create("earlier");

    must(write(fd, "x", 1) == 1);
    for (int i = 0; i < 20; i++) {
        kernel(SYS_close, fd);
        must(create_unseen(i % 2 ? "odd" : "even") == fd);
        fill(fd, 1 + i % 2);
    }
}

static void replaced_while_busy(void)
{
    int fd = create("earlier");

    for (int i = 0; i < 100; i++)
        fill(fd, 1);
    kernel(SYS_close, fd);
    must(create_unseen("later") == fd);
    fill(fd, 1);
    usleep(5000);
    fill(fd, 1);
}

static void spawns(void)
{
    char *echo[] = {"echo", "from the child", NULL};
    int own = dup2(create("parent"), STDOUT_FILENO), redirected = create("vforked");
    posix_spawn_file_actions_t actions;
    pid_t child;

    fill(own, 1);
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if ((child = vfork()) == 0) {
        dup2(redirected, STDOUT_FILENO);
        close(redirected);
        if (chdir("/") == 0)
            execvp(echo[0], echo);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    reap(child);
    fill(own, 2);
    fill(redirected, 3);

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "spawned", NEW_FILE, 0600);
    posix_spawn_file_actions_addclose(&actions, redirected);
    must(posix_spawnp(&child, echo[0], &actions, NULL, echo, environ) == 0);
    reap(child);
    fill(own, 4);
    fill(redirected, 5);
    fill(create("relative"), 6);
}

static void far_and_long(void)
{
    char name[256] = {0};
    struct rlimit limit;

    must(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max < 20000 ? limit.rlim_max : 20000;
    must(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    memset(name, 'n', sizeof(name) - 1);
    for (int depth = 0; depth < 12; depth++)
        must(mkdir(name, 0700) == 0 && chdir(name) == 0);

    int fd = dup2(create(name), (int)limit.rlim_cur - 1);
    pid_t child = fork();

    fill(fd, child ? 1 : 2);
    if (child)
        reap(child);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"duplicates", duplicates},
        {"streams", streams},
        {"ranges", ranges},
        {"directories", directories},
        {"received", received},
        {"replaced", replaced},
        {"replaced-while-busy", replaced_while_busy},
        {"spawns", spawns},
        {"far-and-long", far_and_long},
        {0},
    };

    return run_scenario(scenarios, argv[argc > 0]);
}
