/* embedder LIBPYTHON ARGUMENTS...: a Python whose interpreter is a library, loaded late. */
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    int (*python_main)(int, char **) = library ? dlsym(library, "Py_BytesMain") : 0;

    if (!python_main)
        return 1;

    int status = python_main(argc - 1, argv + 1);

    /* A wait must not touch an interpreter that is gone. */
    return dlclose(library) || usleep(1) || status;
}
