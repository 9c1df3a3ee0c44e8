/*
 * plugins dlopen|dlmopen MS LIBRARY...: loads, runs and unloads each in turn, and prints where it
 * was. It leaves the library's folder before running it.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int folder = open(".", O_PATH);

    for (int i = 3; i < argc; i++) {
        void *library = strcmp(argv[1], "dlmopen") == 0 ? dlmopen(LM_ID_NEWLM, argv[i], RTLD_NOW)
                                                        : dlopen(argv[i], RTLD_NOW);
        void (*run)(long) = library ? (void (*)(long))dlsym(library, "run") : NULL;

        if (!run || chdir("/") != 0)
            return 1;
        run(atol(argv[2]));
        printf("%p\n", (void *)run);
        if (dlclose(library) != 0 || fchdir(folder) != 0)
            return 1;
    }
    return 0;
}
