/* debuginfod's client is loaded only if the user asks for it, so nothing else can use a network. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbols/debug_file.h"

struct debuginfod {
    void *client;
    int (*find)(void *client, const unsigned char *id, int length, char **path);
    void (*end)(void *client);
};

/* The library is never unloaded: curl, which it starts, does not take that well. */
static struct debuginfod *load(void)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
    struct debuginfod *debuginfod = begin ? calloc(1, sizeof(*debuginfod)) : NULL;

    if (!debuginfod)
        return NULL;
    debuginfod->find = dlsym(library, "debuginfod_find_debuginfo");
    debuginfod->end = dlsym(library, "debuginfod_end");
    debuginfod->client = debuginfod->find && debuginfod->end ? begin() : NULL;
    if (debuginfod->client)
        return debuginfod;
    free(debuginfod);
    return NULL;
}

bool debug_file_download(struct debug_search *search, const struct build_id *id,
                         struct elf_file *found)
{
    struct stat status;

    if (!search->network || !id->length)
        return false;
    if (!search->debuginfod && !(search->debuginfod = load())) {
        search->network = false;
        search->client_missing = true;
        return false;
    }

    int fd = search->debuginfod->find(search->debuginfod->client, id->bytes, (int)id->length, NULL);

    if (fd >= 0 && fstat(fd, &status) != 0) {
        close(fd);
        return false;
    }
    if (elf_file_open(found, fd, &status) && !build_id_equal(id, &found->build_id))
        elf_file_close(found);
    return found->elf;
}

void debug_search_end(struct debug_search *search)
{
    if (search->debuginfod)
        search->debuginfod->end(search->debuginfod->client);
    free(search->debuginfod);
    free(search->folders);
}
