#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "complain.h"

static int why_not_executable(const char *path)
{
    struct stat file;

    if (stat(path, &file) < 0)
        return errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    return eaccess(path, X_OK) < 0 ? errno : 0;
}

static int cannot_run(const char *name, int error, const char *advice)
{
    complain("cannot run %s: %s; %s", name, strerror(error), advice);
    return error == ENOENT || error == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

static int search(const char *name, char *path)
{
    const char *folders = getenv("PATH");
    int error = ENOENT;

    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");

        snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? folders : ".", name);
        int here = why_not_executable(path);
        if (!here)
            return 0;
        if (here == EACCES && access(path, F_OK) == 0)
            error = EACCES;
        folders += length;
        if (!*folders)
            return error;
    }
}

int program_find(const char *name, char *path)
{
    bool is_path = strchr(name, '/');
    int error = is_path ? why_not_executable(name) : search(name, path);

    if (is_path)
        snprintf(path, PATH_MAX, "%s", name);
    if (!error)
        return 0;
    if (error != ENOENT)
        return cannot_run(name, error, "name an executable file");
    return cannot_run(name, error, is_path ? "check the path" : "check $PATH, or give its path");
}

int program_start(const char *path, char *const arguments[], void (*prepare)(void *context),
                  void *context, pid_t *pid)
{
    int failure[2], error = 0;

    if (pipe2(failure, O_CLOEXEC) < 0 || (*pid = fork()) < 0)
        return cannot_run(arguments[0], errno, "check the limits on processes and descriptors");
    if (*pid == 0) {
        prepare(context);
        execvp(path, arguments); /* which hands a script without #! to the shell */
        error = errno;
        _exit(write(failure[1], &error, sizeof(error)) < 0 ? STATUS_NOT_EXECUTABLE : EXIT_FAILURE);
    }
    close(failure[1]);
    bool failed = read(failure[0], &error, sizeof(error)) == sizeof(error);
    close(failure[0]);
    if (!failed)
        return 0;
    waitpid(*pid, NULL, 0);
    return cannot_run(arguments[0], error,
                      error == ENOENT ? "its interpreter or loader is missing"
                                      : "check that it runs without ais-stats");
}
