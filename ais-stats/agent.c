#include "agent.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ais-stats/base.h>

#include "complain.h"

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
        if (access(path, R_OK) == 0)
            return path;
    }
    complain("cannot find libais-agent.so.0 in %s; install ais-stats again", folder);
    return NULL;
}
