#include "program.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ais-stats/base.h>

#include "complain.h"

enum {
    MAX_LINKS = 100, /* with one inode number, from directories that have moved */
};

/*
 * LD_PRELOAD cannot carry a space or a colon, so such a directory is reached through a link. The
 * link stays, for descendants that outlive the launcher and for the next launch.
 */
static bool replace_by_link(char *directory)
{
    char link[64], leads_to[PATH_MAX];
    struct stat status;
    int length = snprintf(link, sizeof(link), "/tmp/ais-stats-%u", geteuid());

    mkdir(link, 0755);
    if (lstat(link, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & 022) || stat(directory, &status) < 0)
        return false;
    for (int attempt = 0; attempt < MAX_LINKS; attempt++) {
        snprintf(link + length, sizeof(link) - (size_t)length, "/%jx.%d", (uintmax_t)status.st_ino,
                 attempt);
        if (symlink(directory, link) == 0 ||
            (realpath(link, leads_to) && strcmp(leads_to, directory) == 0))
            return snprintf(directory, PATH_MAX, "%s", link) > 0;
    }
    return false;
}

/*
 * The loader has found libais-stats.so relative to this executable. The agent is beside it once
 * installed, and in the next folder in a build tree.
 */
const char *find_agent(void)
{
    static const char *const places[] = {".", "../agent"};
    static char path[PATH_MAX + 32];
    char folder[PATH_MAX] = "", candidate[PATH_MAX + 32], real[PATH_MAX];
    Dl_info library;

    if (dladdr(ais_version(), &library) && realpath(library.dli_fname, folder))
        *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s", folder, places[i]);
        if (!realpath(candidate, real))
            continue;
        snprintf(path, sizeof(path), "%s/libais-agent.so.0", real);
        if (access(path, R_OK) < 0)
            continue;
        if (strpbrk(real, ": ") && replace_by_link(real))
            snprintf(path, sizeof(path), "%s/libais-agent.so.0", real);
        return path;
    }
    complain("cannot find libais-agent.so.0 in %s; install ais-stats again", folder);
    return NULL;
}
