#include "proc/file_locks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proc/proc.h"

/* From after the line's number, or after the arrow that marks a waiter. */
static bool parse(const char *text, struct file_lock *lock)
{
    return sscanf(text, "%15s %*s %*s %d %95[^\n]", lock->kind, &lock->pid, lock->range) == 3;
}

static bool same_lock(const struct file_lock *a, const struct file_lock *b)
{
    return a->pid == b->pid && strcmp(a->kind, b->kind) == 0 && strcmp(a->range, b->range) == 0;
}

/* The device is left aside: on overlayfs and btrfs, stat gives another. */
static bool is_on(const struct file_lock *lock, unsigned long long inode)
{
    const char *colon = strrchr(lock->range, ':');

    return colon && strtoull(colon + 1, NULL, 10) == inode;
}

/* /proc/locks lists each lock's waiters after it. */
bool file_lock_in_the_way(int pid, int fd, struct file_lock *lock)
{
    struct file_lock held = {0}, waiter;
    struct statx status;
    char line[256];
    bool found = false, ambiguous = false;

    snprintf(line, sizeof(line), "/proc/%d/fd/%d", pid, fd);

    FILE *locks = statx(AT_FDCWD, line, AT_STATX_DONT_SYNC, STATX_INO, &status) == 0
                      ? fopen("/proc/locks", "re")
                      : NULL;

    while (locks && fgets(line, sizeof(line), locks)) {
        const char *arrow = strstr(line, "->");

        if (!arrow) {
            parse(line + strcspn(line, " "), &held);
        } else if (parse(arrow + 2, &waiter) && (waiter.pid == pid || waiter.pid == -1) &&
                   is_on(&waiter, status.stx_ino)) {
            ambiguous |= found && !same_lock(lock, &held);
            found = true;
            *lock = held;
        }
    }
    if (locks)
        fclose(locks);
    return found && !ambiguous;
}

static bool descriptor_holds(const struct file_lock *lock, int pid, int fd)
{
    char name[32], info[4096];
    struct file_lock held;

    snprintf(name, sizeof(name), "fdinfo/%d", fd);
    proc_read(pid, name, info, sizeof(info));
    for (const char *at = info; (at = strstr(at, "\nlock:")); at++) {
        if (parse(at + strcspn(at, " "), &held) && same_lock(lock, &held))
            return true;
    }
    return false;
}

bool file_lock_is_held_by(const struct file_lock *lock, int pid)
{
    char path[32];
    bool held = false;

    snprintf(path, sizeof(path), "/proc/%d/fdinfo", pid);

    DIR *folder = opendir(path);

    for (const struct dirent *entry; folder && !held && (entry = readdir(folder));)
        held = entry->d_name[0] != '.' && descriptor_holds(lock, pid, atoi(entry->d_name));
    if (folder)
        closedir(folder);
    return held;
}
