/* Replacing the image. Safe in a signal handler. */
#pragma once

/* Looks libc's execve up once in the parent, rather than in each of its children. */
void exec_prepare(void);

/* The execveat system call. Returns -1 with errno set, if at all. */
int exec_at(int directory_fd, const char *path, char *const arguments[], char *const environment[],
            int flags);
