#include "live/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"

struct capture {
    int fd;
    off_t replayed;
};

struct capture *capture_new(void)
{
    const char *directory = getenv("TMPDIR");
    struct capture *capture = calloc(1, sizeof(*capture));
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/ais-stats.XXXXXX",
             directory && *directory ? directory : "/tmp");
    if (capture && (capture->fd = mkostemp(path, O_APPEND | O_CLOEXEC)) >= 0) {
        unlink(path);
        return capture;
    }
    complain("cannot keep the program's output in %s: %s; set TMPDIR", path, strerror(errno));
    free(capture);
    return NULL;
}

void capture_free(struct capture *capture)
{
    if (capture)
        close(capture->fd);
    free(capture);
}

void capture_redirect(const struct capture *capture)
{
    int nothing = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;

    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(capture->fd, fd);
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
