/* libc's tree walkers. They list, examine and enter directories without any wrapper seeing it. */
#include <fts.h>
#include <ftw.h>

#include "calls/paths.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "thread/thread.h"

static struct gap unseen = {
    .id = "directory-walk",
    .message =
        "The program walked directories with nftw or fts, whose own listings and stats "
        "happen inside libc and are not counted. Their CPU time shows under those functions.",
};

static void note_walk(void)
{
    if (agent_active())
        gap_add(&unseen, 1);
}

EXPORT int ftw(const char *path, __ftw_func_t visit, int depth)
{
    note_walk();
    return NEXT(ftw)(path, visit, depth);
}

EXPORT int ftw64(const char *path, __ftw64_func_t visit, int depth)
{
    note_walk();
    return NEXT(ftw64)(path, visit, depth);
}

EXPORT int nftw(const char *path, __nftw_func_t visit, int depth, int flags)
{
    note_walk();
    paths_distrust_cwd();
    return NEXT(nftw)(path, visit, depth, flags);
}

EXPORT int nftw64(const char *path, __nftw64_func_t visit, int depth, int flags)
{
    note_walk();
    paths_distrust_cwd();
    return NEXT(nftw64)(path, visit, depth, flags);
}

static void *step_taken(void *entry)
{
    paths_distrust_cwd();
    if (!entry)
        note_walk();
    return entry;
}

EXPORT FTSENT *fts_read(FTS *walk)
{
    return step_taken(NEXT(fts_read)(walk));
}

EXPORT FTSENT64 *fts64_read(FTS64 *walk)
{
    return step_taken(NEXT(fts64_read)(walk));
}
