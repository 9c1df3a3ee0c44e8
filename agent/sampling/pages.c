#include "sampling/pages.h"

#include <fcntl.h>

#include "platform/kernel.h"
#include "platform/signals.h"
#include "publish/extents.h"
#include "sampling/random.h"
#include "sampling/usage.h"
#include "signals/altstack.h"
#include "thread/descriptor_loan.h"

enum {
    /* A range of more windows than this is divided into as many parts, with one in each. */
    MOST_WINDOWS = 1024,
    WINDOW_PAGES = 256,
    PRESENT_SHIFT = 63,
};

struct range {
    uint64_t first; /* in pages */
    uint64_t end;
    struct page_count count;
};

static void count_part(long pagemap, struct range *range, uint64_t first, uint64_t pages)
{
    uint64_t entries[WINDOW_PAGES] = {0}, present = 0;
    uint64_t window = pages < WINDOW_PAGES ? pages : WINDOW_PAGES;
    uint64_t skipped = pages > window ? random_below(pages - window + 1) : 0;

    if (!window ||
        kernel_pread(pagemap, entries, window * sizeof(*entries),
                     (first + skipped) * sizeof(*entries)) != (long)(window * sizeof(*entries)))
        return;
    for (uint64_t i = 0; i < window; i++)
        present += entries[i] >> PRESENT_SHIFT;
    range->count.present_bytes += present * pages / window * page_bytes();
    range->count.examined_bytes += window * page_bytes();
}

static void count_range(void *argument)
{
    struct range *range = argument;
    uint64_t step = (range->end - range->first + MOST_WINDOWS - 1) / MOST_WINDOWS;
    long pagemap = kernel(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);

    if (pagemap < 0)
        return;
    step = step > WINDOW_PAGES ? step : WINDOW_PAGES;
    for (uint64_t page = range->first; page < range->end; page += step)
        count_part(pagemap, range, page, range->end - page < step ? range->end - page : step);
    kernel(SYS_close, pagemap);
}

struct page_count pages_count_present(uintptr_t start, uintptr_t end)
{
    struct range range = {start / page_bytes(), end / page_bytes()};
    uint64_t mask = signals_block_all();

    if (descriptor_loan_begin())
        altstack_run(count_range, &range);
    descriptor_loan_end();
    signals_set_mask(mask);
    usage_publish_own_reads();
    return range.count;
}
