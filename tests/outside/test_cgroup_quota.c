/* Reading a CPU quota from folders laid out as the kernel's are. */
#include "../unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proc/cpu_limits.h"

static const struct entry {
    const char *path;
    const char *text; /* NULL for a folder */
} tree[] = {
    {"pod"},
    {"pod/cpu.max", "150000 100000\n"},
    {"pod/loose"},
    {"pod/loose/cpu.max", "max 100000\n"},
    {"pod/tight"},
    {"pod/tight/cpu.max", "10000 50000\n"},
    {"cpu,cpuacct"},
    {"cpu,cpuacct/cpu.cfs_quota_us", "400000\n"},
    {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
};

enum {
    ENTRIES = sizeof(tree) / sizeof(*tree),
};

static char mounts[] = "/tmp/ais-cgroups-XXXXXX";

static int make_tree(void **state)
{
    (void)state;
    if (!mkdtemp(mounts) || chdir(mounts) != 0)
        return -1;
    for (const struct entry *entry = tree; entry < tree + ENTRIES; entry++) {
        FILE *file = entry->text ? fopen(entry->path, "w") : NULL;

        if (file) {
            fputs(entry->text, file);
            fclose(file);
        } else if (mkdir(entry->path, 0700) != 0) {
            return -1;
        }
    }
    return 0;
}

static int remove_tree(void **state)
{
    (void)state;
    for (size_t i = ENTRIES; i-- > 0;)
        remove(tree[i].path);
    return rmdir(mounts);
}

static void the_tightest_quota_above_a_process_counts(void **state)
{
    (void)state;
    assert_int_equal(cgroup_quota(mounts, (char[]){"0::/pod/loose\n"}), 1500);
    assert_int_equal(cgroup_quota(mounts, (char[]){"0::/pod/tight\n"}), 200);
    assert_int_equal(cgroup_quota(mounts, (char[]){"0::/\n"}), -1);
}

/* Under version 1 a container is told the host's path, and has its own cgroup as the top. */
static void a_container_finds_its_own(void **state)
{
    (void)state;
    assert_int_equal(cgroup_quota(mounts, (char[]){"5:pids:/pod\n4:cpu,cpuacct:/docker/1f\n"}),
                     4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_above_a_process_counts),
        cmocka_unit_test(a_container_finds_its_own),
    };

    return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
