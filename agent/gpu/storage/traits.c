/* What a registered file and the machine allow: the conditions of the libraries' fast paths. */
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "gpu/storage/request.h"
#include "intercept/binding.h"
#include "platform/kernel.h"
#include "platform/text.h"

enum {
    /* Since Linux 6.1, and so not in every kernel's headers: two words of statx(). */
    STATX_ALIGNMENTS = 0x2000,
    MEMORY_ALIGNMENT_WORD = 38,
    OFFSET_ALIGNMENT_WORD = 39,
};

enum {
    CUFILE_WITH_P2PDMA = 1130, /* 1.13, of CUDA 12.8 */
    CUFILE_PARAMETER_P2PDMA = 7,
};

typedef struct file_status version_call(int *version);
typedef struct file_status switch_call(int parameter, bool *value);

/* hipFile names the two that it takes. cuFile takes many, but none of these. */
static bool file_system_fits(enum rprof_gpu_library_id library, uint32_t type)
{
    if (library == RPROF_HIPFILE)
        return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC;
    return type != TMPFS_MAGIC && type != RAMFS_MAGIC && type != OVERLAYFS_SUPER_MAGIC &&
           type != BTRFS_SUPER_MAGIC;
}

/* hipFile takes an ext4 with no journal, and so with no such option, for an ordered one. */
static bool ext4_is_ordered(dev_t device)
{
    char path[96], answer[1024];
    struct text text = text_in(path, sizeof(path));

    text_add(&text, "/sys/dev/block/");
    text_add_number(&text, major(device));
    text_add(&text, ":");
    text_add_number(&text, minor(device));

    long length = kernel(SYS_readlinkat, AT_FDCWD, path, answer, sizeof(answer) - 1);

    answer[length > 0 ? length : 0] = '\0';

    const char *name = strrchr(answer, '/');

    if (!name)
        return true;
    text = text_in(path, sizeof(path));
    text_add(&text, "/proc/fs/ext4");
    text_add(&text, name);
    text_add(&text, "/options");
    kernel_read_file(path, answer, sizeof(answer));
    return !strstr(answer, "\ndata=journal") && !strstr(answer, "\ndata=writeback");
}

/* The first release with P2PDMA cannot be asked whether it is turned on. */
static bool cufile_may_use_p2pdma(const void *library_code)
{
    version_call *get_version = binding_target("cuFileGetVersion", library_code);
    switch_call *get_switch = binding_target("cuFileGetParameterBool", library_code);
    int version = 0, saved_errno = errno;
    bool enabled = false;
    bool may = get_version && !get_version(&version).error && version >= CUFILE_WITH_P2PDMA &&
               (!get_switch || get_switch(CUFILE_PARAMETER_P2PDMA, &enabled).error || enabled);

    errno = saved_errno;
    return may;
}

struct handle_traits traits_examine(enum rprof_gpu_library_id library, const void *library_code,
                                    int fd)
{
    struct handle_traits traits = NO_TRAITS;
    struct statfs file_system = {0};
    struct stat status = {0};
    uint32_t extended[64] = {0};

    kernel(SYS_fstat, fd, &status);
    kernel(SYS_fstatfs, fd, &file_system);
    traits.fd = fd;
    traits.direct = kernel(SYS_fcntl, fd, F_GETFL) & O_DIRECT;
    traits.file_system_fits =
        S_ISBLK(status.st_mode) || file_system_fits(library, file_system.f_type);
    if (library == RPROF_CUFILE) {
        traits.pread_may_be_direct = cufile_may_use_p2pdma(library_code);
        if (!traits.pread_may_be_direct &&
            kernel(SYS_faccessat, AT_FDCWD, "/dev/nvidia-fs0", F_OK) == -ENOENT)
            traits.detail = RPROF_DETAIL_NO_NVIDIA_FS;
        return traits;
    }
    if (S_ISREG(status.st_mode) && file_system.f_type == EXT4_SUPER_MAGIC &&
        !ext4_is_ordered(status.st_dev)) {
        traits.file_system_fits = false;
        traits.detail = RPROF_DETAIL_NOT_ORDERED;
    }
    if (!kernel(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_ALIGNMENTS, extended) &&
        extended[MEMORY_ALIGNMENT_WORD] && extended[OFFSET_ALIGNMENT_WORD]) {
        traits.memory_alignment = extended[MEMORY_ALIGNMENT_WORD];
        traits.offset_alignment = extended[OFFSET_ALIGNMENT_WORD];
    }
    return traits;
}
