#include "publish/extents.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "platform/kernel.h"
#include "platform/text.h"
#include "rprof/seqlock.h"

#ifndef MAP_FIXED_NOREPLACE
#define MAP_FIXED_NOREPLACE 0x100000
#endif

uint32_t page_bytes(void)
{
    /* Asking again would cost a forked child a page fault. */
    static uint32_t known;

    if (!rprof_load(&known))
        rprof_store(&known, getauxval(AT_PAGESZ));
    return rprof_load(&known);
}

static uint32_t extent_bytes(unsigned extent)
{
    return extent_end(extent) - extent_start(extent);
}

static long map_from_file(long fd, unsigned extent)
{
    long pages = kernel(SYS_mmap, 0, extent_bytes(extent), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                        extent_start(extent));

    if (!kernel_failed(pages))
        kernel(SYS_madvise, pages, extent_bytes(extent), MADV_DONTFORK);
    return pages;
}

int extents_map_first(int fd)
{
    long pages = map_from_file(fd, 0);

    if (kernel_failed(pages))
        return (int)pages;
    segment.origins[0] = (char *)pages;
    return 0;
}

/*
 * Remapping zero bytes of a shared mapping makes a second mapping that starts at the same page.
 * That needs no descriptor, so it works after chroot, setuid or unlink.
 */
static long map_from_neighbour(unsigned extent)
{
    uint32_t page = page_bytes();
    const char *last_page = segment.origins[extent - 1] + extent_start(extent) - page;
    long pages = kernel(SYS_mremap, last_page, 0, page + extent_bytes(extent), MREMAP_MAYMOVE);

    if (kernel_failed(pages))
        return pages;
    kernel_unmap((void *)pages, page);
    return pages + page;
}

/* For emulators and sandboxes that lack that form of mremap. */
COLD static long map_by_name(unsigned extent)
{
    char name[sizeof(RPROF_FILE_PREFIX) + 10];
    struct text text = text_in(name, sizeof(name));
    long folder = kernel(SYS_openat, AT_FDCWD, segment.directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return folder;
    text_add(&text, RPROF_FILE_PREFIX);
    text_add_number(&text, segment.header->owner.pid);

    long fd = kernel(SYS_openat, folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    long pages = -ESTALE;
    uint64_t made_ns = 0;

    kernel(SYS_close, folder);
    if (fd < 0)
        return fd;
    kernel(SYS_pread64, fd, &made_ns, sizeof(made_ns), offsetof(struct rprof_header, monotonic_ns));
    if (made_ns == segment.header->monotonic_ns)
        pages = map_from_file(fd, extent);
    kernel(SYS_close, fd);
    return pages;
}

static int map_extent(unsigned extent)
{
    if (rprof_acquire(&segment.origins[extent]))
        return 0;

    long pages = map_from_neighbour(extent);
    char *none = NULL;

    if (kernel_failed(pages))
        pages = map_by_name(extent);
    if (kernel_failed(pages))
        return -ENOMEM;
    if (!__atomic_compare_exchange_n(&segment.origins[extent], &none,
                                     (char *)(pages - extent_start(extent)), false,
                                     __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        kernel_unmap((void *)pages, extent_bytes(extent));
    return 0;
}

static int populate(char *pages, uint32_t bytes)
{
    long result = kernel_populate(pages, bytes);

    if (result == 0 || result == -EFAULT)
        return result ? -ENOSPC : 0;
    /*
     * Before Linux 5.14, have the kernel write to each page. Adding zero to a futex is a write that
     * changes nothing, which matters because a faster thread may already be using the page.
     */
    for (uint32_t at = 0; at < bytes; at += page_bytes()) {
        uint32_t nobody_waits = 0;

        if (kernel(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, pages + at,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1)) < 0)
            return -ENOSPC;
    }
    return 0;
}

int extents_commit(uint32_t end)
{
    uint32_t done = rprof_acquire(&segment.committed_bytes);

    while (done < end) {
        unsigned extent = segment_extent(done);
        uint32_t stop = end < extent_end(extent) ? end : extent_end(extent);
        int error = map_extent(extent);

        if (error || (error = populate(segment_at(done), stop - done)))
            return error;
        if (__atomic_compare_exchange_n(&segment.committed_bytes, &done, stop, false,
                                        __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
            done = stop;
    }
    return 0;
}

rprof_ref segment_ref(const void *record)
{
    /* Most records that are asked about are new. */
    for (int extent = (int)segment_extent(rprof_load(&segment.committed_bytes) - 1); extent >= 0;
         extent--) {
        uintptr_t offset = (uintptr_t)record - (uintptr_t)segment.origins[extent];

        if (offset >= extent_start(extent) && offset < extent_end(extent))
            return (rprof_ref)offset;
    }
    return 0;
}

void segment_leave_decoy(void)
{
    for (unsigned extent = 0; extent < SEGMENT_EXTENTS && segment.origins[extent]; extent++) {
        kernel(SYS_mmap, segment.origins[extent] + extent_start(extent), extent_bytes(extent),
               PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    }
    segment.limit_bytes = 0;
    segment.ask_again_ns = 0;
}
