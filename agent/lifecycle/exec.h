/* The system call behind every exec. Returns -1 with errno set, if at all. */
#pragma once

int exec_at(int directory_fd, const char *path, char *const arguments[], char *const environment[],
            int flags);
