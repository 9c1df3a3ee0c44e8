/*
 * What the real libcufile needs of a machine. It spins for ever where there is no /proc/modules,
 * and refuses a file whose device udev has no record of. Preloaded under udev's soname, this
 * answers those questions, and leaves the rest to a renamed copy of the real libudev.
 */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

FILE *fopen64(const char *path, const char *mode)
{
    static char modules[] = "ext4 4096 1 - Live 0x0\n";
    static char symbols[] = "0 T pci_p2pdma_add_resource\n";
    __typeof__(fopen64) *real = dlsym(RTLD_NEXT, "fopen64");
    char own[32];
    const char *text = strcmp(path, "/proc/modules") == 0    ? modules
                       : strcmp(path, "/proc/kallsyms") == 0 ? symbols
                                                             : NULL;

    if (!text)
        return real(path, mode);

    /* A C++ stream reads the descriptor, so it must be a file. */
    FILE *file = tmpfile();

    fputs(text, file);
    fflush(file);
    snprintf(own, sizeof(own), "/proc/self/fd/%d", fileno(file));

    FILE *opened = real(own, mode);

    fclose(file);
    return opened;
}

const void *udev_list_entry_get_by_name(const void *list, const char *name);
const char *udev_list_entry_get_value(const void *entry);

static const char usage[] = "filesystem", type[] = "ext4";

const void *udev_list_entry_get_by_name(const void *list, const char *name)
{
    __typeof__(udev_list_entry_get_by_name) *real = dlsym(RTLD_NEXT, __func__);

    return strcmp(name, "ID_FS_USAGE") == 0  ? usage
           : strcmp(name, "ID_FS_TYPE") == 0 ? type
                                             : real(list, name);
}

const char *udev_list_entry_get_value(const void *entry)
{
    __typeof__(udev_list_entry_get_value) *real = dlsym(RTLD_NEXT, __func__);

    return entry == usage || entry == type ? entry : real(entry);
}
