/* pidfd_spawner PROGRAM: runs it twice, with an empty environment. Exits 3 if libc cannot. */
#include <spawn.h>
#include <stddef.h>
#include <sys/wait.h>

typedef int spawner(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                    const posix_spawnattr_t *attributes, char *const arguments[],
                    char *const environment[]);

__attribute__((weak)) spawner pidfd_spawn, pidfd_spawnp;

int main(int count, char **arguments)
{
    char *empty[] = {NULL};

    if (count < 2 || !pidfd_spawn || !pidfd_spawnp)
        return 3;
    for (int search = 0; search < 2; search++) {
        int pidfd = -1, status = -1;

        if ((search ? pidfd_spawnp : pidfd_spawn)(&pidfd, arguments[1], NULL, NULL, arguments + 1,
                                                  empty) ||
            pidfd < 0 || wait(&status) < 0 || status)
            return 1;
    }
    return 0;
}
