#include "live/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "complain.h"

enum {
    MOST_READS = 256, /* at one time, as the program may never pause */
};

struct capture {
    int master;
    int slave;
    int fd;
    off_t replayed;
};

static bool open_terminal(struct capture *capture)
{
    struct termios modes;
    struct winsize window;

    capture->master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (capture->master < 0 || grantpt(capture->master) < 0 || unlockpt(capture->master) < 0)
        return false;
    capture->slave = open(ptsname(capture->master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (capture->slave < 0 || tcgetattr(capture->slave, &modes) < 0)
        return false;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
        ioctl(capture->slave, TIOCSWINSZ, &window);
    modes.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal will do that */
    return tcsetattr(capture->slave, TCSANOW, &modes) == 0;
}

struct capture *capture_new(void)
{
    const char *directory = getenv("TMPDIR");
    struct capture *capture = malloc(sizeof(*capture));
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/ais-stats.XXXXXX",
             directory && *directory ? directory : "/tmp");
    if (capture)
        *capture = (struct capture){-1, -1, mkostemp(path, O_APPEND | O_CLOEXEC)};
    if (capture && capture->fd >= 0 && unlink(path) == 0 && open_terminal(capture))
        return capture;
    complain("cannot keep the program's output off the screen, in %s: %s; use --every 1s", path,
             strerror(errno));
    capture_free(capture);
    return NULL;
}

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    close(capture->master);
    close(capture->slave);
    close(capture->fd);
    free(capture);
}

int capture_fd(const struct capture *capture)
{
    return capture->master;
}

void capture_collect(struct capture *capture)
{
    char buffer[4096];

    for (int i = 0; i < MOST_READS; i++) {
        ssize_t length = read(capture->master, buffer, sizeof(buffer));

        /* With no room to keep it, a spoilt screen is better than lost output. */
        if (length <= 0 || (write(capture->fd, buffer, (size_t)length) < 0 &&
                            write(STDOUT_FILENO, buffer, (size_t)length) < 0))
            return;
    }
}

void capture_redirect(const struct capture *capture)
{
    int nothing = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;

    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(capture->slave, fd);
}

static bool ends_line(char character)
{
    return character == '\n' || character == '\r'; /* a progress bar uses the second */
}

const char *capture_last_line(const struct capture *capture, char *buffer, size_t size)
{
    off_t start = lseek(capture->fd, 0, SEEK_END) - (off_t)size + 1;
    ssize_t end = pread(capture->fd, buffer, size - 1, start > 0 ? start : 0);

    while (end > 0 && ends_line(buffer[end - 1]))
        end--;
    char *line = buffer + (end > 0 ? end : 0);
    *line = '\0';
    while (line > buffer && !ends_line(line[-1]))
        line--;
    return line;
}

void capture_replay(struct capture *capture)
{
    off_t end = lseek(capture->fd, 0, SEEK_END);
    char buffer[16384];

    while (capture->replayed < end) {
        ssize_t length = pread(capture->fd, buffer, sizeof(buffer), capture->replayed);

        if (length <= 0 || (length = write(STDOUT_FILENO, buffer, (size_t)length)) <= 0)
            return;
        capture->replayed += length;
    }
}
