/* Prints what the loader tells a program that links no liburing; or runs a plugin, twice. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "ledger.h"

int namesake_answer(void);
__attribute__((weak)) int io_uring_submit(void *ring);

static void show(const char *what, const void *found)
{
    const char *error = dlerror();

    printf("%s: %s, %s\n", what, found ? "found" : "not found",
           !error                              ? "no error"
           : strstr(error, "undefined symbol") ? "undefined"
                                               : error);
}

static void probe(void)
{
    show("weak", io_uring_submit);
    show("default", dlsym(RTLD_DEFAULT, "io_uring_queue_init"));
    show("next", dlsym(RTLD_NEXT, "io_uring_queue_init"));
    show("program", dlsym(dlopen(NULL, RTLD_NOW), "io_uring_submit"));
    show("versioned", dlvsym(RTLD_DEFAULT, "io_uring_submit", "LIBURING_2.0"));
    show("gpu", dlsym(RTLD_DEFAULT, "cuFileRead"));
    show("gpu, next", dlsym(RTLD_NEXT, "hipFileRead"));
}

static void look_up(void)
{
    printf("%d %d\n", namesake_answer(), getppid() < 0);
    probe();

    void *library = dlopen("liburing.so.2", RTLD_NOW | RTLD_LOCAL);

    probe();
    show("own", dlsym(library, "io_uring_submit"));
    show("own version", dlvsym(library, "io_uring_submit", "LIBURING_2.0"));
    show("wrong version", dlvsym(library, "io_uring_submit", "LIBURING_2.3"));
    dlopen("liburing.so.2", RTLD_NOW | RTLD_GLOBAL);
    probe();
}

/* The second time, liburing cannot be where it was. */
static void run_plugin_twice(void)
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen("$ORIGIN/libplugin.so", RTLD_NOW | RTLD_LOCAL);
        Dl_info library;

        CHECK(plugin && dladdr(dlsym(plugin, "io_uring_get_probe"), &library));
        ((void (*)(void))dlsym(plugin, "run_plugin"))();
        dlclose(plugin);
        CHECK(mmap(library.dli_fbase, 4 * BLOCK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
              MAP_FAILED);
    }
}

int main(int count, char **arguments)
{
    static const struct mode modes[] = {{"look-up", look_up}, {"plugin", run_plugin_twice}, {0}};

    return run_mode(modes, count, arguments);
}
