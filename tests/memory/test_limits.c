/* Limits and counts of kills, on mock files of both versions of cgroups. */
#include "../unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proc/memory_limits.h"

#define MIB (UINT64_C(1) << 20)

static char root[PATH_MAX / 2];
static struct memory_limits limits;
static struct memory_cgroup *cgroup;

static __attribute__((format(printf, 3, 4))) void put(const char *folder, const char *name,
                                                      const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;

    snprintf(path, sizeof(path), "%s%s", root, folder);
    mkdir(path, 0700);
    snprintf(path, sizeof(path), "%s%s/%s", root, folder, name);

    FILE *file = fopen(path, "we");

    assert_non_null(file);
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

static void machine(unsigned available_mib, unsigned kills)
{
    put("", "meminfo",
        "MemTotal:  4194304 kB\nMemAvailable: %u kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n",
        available_mib << 10);
    put("", "vmstat", "pgfault 1\noom_kill %u\n", kills);
}

static void events(const char *folder, unsigned refusals, unsigned kills)
{
    put(folder, "memory.events", "low 0\nmax 9\noom %u\noom_kill %u\noom_group_kill 0\n", refusals,
        kills);
}

/* Each also has 50 MiB in the page cache. A limit of 0 is none. */
static void v2(const char *folder, unsigned limit_mib, unsigned held_mib)
{
    put(folder, "memory.max", limit_mib ? "%u\n" : "max\n", limit_mib << 20);
    put(folder, "memory.current", "%u\n", (held_mib + 50) << 20);
    put(folder, "memory.stat", "anon 1\ninactive_file %u\nactive_file %u\n", 30 << 20, 20 << 20);
    events(folder, 0, 0);
}

static void join(const char *memberships)
{
    char *text = strdup(memberships);

    cgroup = memory_cgroup_acquire(&limits, text);
    free(text);
    memory_limits_read(&limits);
    assert_false(memory_limits_count_kills(&limits));
}

static const struct memory_limit *after_a_kill(unsigned available_mib)
{
    machine(available_mib, 8);
    assert_true(memory_limits_count_kills(&limits));
    memory_limits_read(&limits);
    return memory_limit_enforced(&limits, cgroup);
}

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
    (void)stat;
    (void)type;
    (void)walk;
    return remove(path);
}

static int set_up(void **state)
{
    (void)state;
    snprintf(root, sizeof(root), "%s/ais-limits-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(root))
        return -1;
    limits = (struct memory_limits){root, root};
    machine(3000, 7);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    memory_cgroup_release(&limits, cgroup);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || limits.cgroups;
}

static void job_with_a_step(void)
{
    v2("/job", 1000, 900);
    v2("/job/step", 500, 200);
    put("/job/step/task", "cgroup.procs", "1\n");
    join("0::/job/step/task\n");
}

static void the_nearest_limit_has_least_room_beside_the_cache(void **state)
{
    (void)state;
    job_with_a_step();

    const struct memory_limit *limit = memory_limit_nearest(&limits, cgroup);

    assert_string_equal(limit->name, "/job");
    assert_int_equal(limit->bytes, 1000 * MIB);
    assert_int_equal(limit->room_bytes, 100 * MIB);
}

static void an_outer_limit_kills(void **state)
{
    (void)state;
    job_with_a_step();
    events("/job", 1, 1);
    events("/job/step", 0, 1);

    assert_string_equal(after_a_kill(3000)->name, "/job");
    assert_int_equal(cgroup->kills.recent, 1);
    assert_false(memory_limits_count_kills(&limits));
}

static void an_inner_limit_kills_though_its_events_count_above_too(void **state)
{
    (void)state;
    job_with_a_step();
    events("/job", 1, 1);
    events("/job/step", 1, 1);

    assert_string_equal(after_a_kill(3000)->name, "/job/step");
}

static void with_no_limit_hit_the_machine_kills(void **state)
{
    (void)state;
    job_with_a_step();
    events("/job/step", 0, 1);

    const struct memory_limit *limit = after_a_kill(3000);

    assert_null(limit->name);
    assert_int_equal(limit->bytes, 4096 * MIB);
}

static void a_kill_elsewhere_is_not_the_cgroups(void **state)
{
    (void)state;
    job_with_a_step();
    after_a_kill(3000);

    assert_int_equal(cgroup->kills.recent, 0);
}

static void a_limit_above_a_container_is_unknown(void **state)
{
    (void)state;
    v2("", 0, 100);
    join("0::/\n");
    events("", 0, 1);

    assert_null(after_a_kill(3000));
}

static void a_cgroup_that_is_removed_at_once_keeps_its_limit(void **state)
{
    char path[PATH_MAX];

    (void)state;
    v2("/scope", 200, 190);
    join("0::/scope\n");
    snprintf(path, sizeof(path), "%s/scope", root);
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    assert_string_equal(after_a_kill(3000)->name, "/scope");
}

static void a_container_of_version_1_has_only_the_end_of_its_path(void **state)
{
    (void)state;
    put("/memory", "memory.limit_in_bytes", "%u\n", 300 << 20);
    put("/memory", "memory.usage_in_bytes", "%u\n", 290 << 20);
    put("/memory", "memory.stat", "active_file 0\ntotal_active_file %u\n", 10 << 20);
    put("/memory", "memory.failcnt", "0\n");
    put("/memory", "memory.oom_control", "oom_kill_disable 0\noom_kill 0\n");
    join("5:cpu:/other\n4:blkio,memory:/docker/abc\n0::/\n");
    put("/memory", "memory.failcnt", "12\n");
    put("/memory", "memory.oom_control", "oom_kill_disable 0\noom_kill 1\n");

    const struct memory_limit *limit = after_a_kill(3000);

    assert_string_equal(limit->name, "/docker/abc");
    assert_int_equal(limit->room_bytes, 20 * MIB);
    assert_int_equal(cgroup->kills.recent, 1);
}

static void without_cgroups_the_machine_is_the_limit(void **state)
{
    (void)state;
    join("0::/\n");

    assert_null(cgroup);
    assert_int_equal(memory_limit_nearest(&limits, NULL)->room_bytes, 3000 * MIB);
    assert_ptr_equal(after_a_kill(20), &limits.machine);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_nearest_limit_has_least_room_beside_the_cache),
        TEST(an_outer_limit_kills),
        TEST(an_inner_limit_kills_though_its_events_count_above_too),
        TEST(with_no_limit_hit_the_machine_kills),
        TEST(a_kill_elsewhere_is_not_the_cgroups),
        TEST(a_limit_above_a_container_is_unknown),
        TEST(a_cgroup_that_is_removed_at_once_keeps_its_limit),
        TEST(a_container_of_version_1_has_only_the_end_of_its_path),
        TEST(without_cgroups_the_machine_is_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
