/* Demangling, perf maps, and which files may be opened. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "symbols/demangle.h"
#include "symbols/perf_map.h"

static char root[] = "/tmp/ais-names-XXXXXX";

static const char *in_root(const char *path)
{
    static char whole[128];

    snprintf(whole, sizeof(whole), "%s%s", root, path);
    return whole;
}

static void symbols_become_names(void **state)
{
    static const char *const cases[][2] = {
        {"_ZN3geo4Mesh6refineEid", "geo::Mesh::refine"},
        {"_ZN3geo4Mesh6refineEid.cold", "geo::Mesh::refine"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN4demo4spin17h0123456789abcdefE.llvm.42", "demo::spin"},
        {"_RNvCs1234_4demo4spin", "demo::spin"},
        {"inflate.part.0.constprop.1", "inflate"},
        {"read@@GLIBC_2.2.5", "read"},
        {"main.part", "main.part"},
        {"net/http.(*conn).serve", "net/http.(*conn).serve"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    char name[LONGEST_NAME];

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        demangle(cases[i][0], name);
        assert_string_equal(name, cases[i][1]);
    }
}

/* Each template argument is the one before it, twice. */
static void a_name_of_a_billion_bytes_is_cut(void **state)
{
    char symbol[1024] = "_Z1fI1AI1XS1_E", name[LONGEST_NAME];

    (void)state;
    for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
        sprintf(symbol + strlen(symbol), "S0_IS%c_S%c_E", *digit, *digit);
    sprintf(symbol + strlen(symbol), "Evv");
    demangle(symbol, name);
    assert_int_equal(strlen(name), LONGEST_NAME - 1);
    assert_memory_equal(name, "f<A<X, X>, ", 11);
}

static void assert_jit_name(const struct perf_map *map, uint64_t address, const char *function,
                            const char *script, unsigned line)
{
    struct jit_name name;

    assert_true(perf_map_name(map, address, &name));
    assert_string_equal(name.function, function);
    assert_string_equal(name.script, script);
    assert_int_equal(name.line, line);
}

static void perf_maps_of_three_runtimes(void **state)
{
    struct access access = access_for(geteuid(), getegid(), 0, root);
    FILE *file = fopen(in_root("/tmp/perf-7.map"), "w");
    struct perf_map map = {0};
    struct jit_name name;

    (void)state;
    fputs("1000 100 stale\n"
          "1000 80 JS:*fib /my app/a.js:3:13\n"
          "2000 10 LazyCompile:~ node:fs:40:2\n"
          "2100 10 LazyCompile:~old file:///a.mjs:7\n"
          "nonsense\n"
          "0x0000000000003000 0x20 long Spin.work(int)\n"
          "4000 b py::Loader.next:/srv/a.py\n"
          "5000 10 Builtin:ArrayPush\n"
          "6000 10 half a li",
          file);
    fclose(file);
    perf_map_load(&map, &access, 7, 0, 0);
    assert_jit_name(&map, 0x107f, "fib", "/my app/a.js", 3);
    assert_jit_name(&map, 0x2000, "(anonymous)", "node:fs", 40);
    assert_jit_name(&map, 0x2100, "old", "/a.mjs", 7);
    assert_jit_name(&map, 0x301f, "long Spin.work(int)", "", 0);
    assert_jit_name(&map, 0x4000, "Loader.next", "/srv/a.py", 0);
    assert_jit_name(&map, 0x5000, "Builtin:ArrayPush", "", 0);
    assert_false(perf_map_name(&map, 0x3020, &name));
    assert_false(perf_map_name(&map, 0x6000, &name));

    /* The pid's holders before and after the one that wrote it. */
    perf_map_load(&map, &access, 7, 1, 2);
    assert_false(perf_map_name(&map, 0x1000, &name));
    perf_map_load(&map, &access, 7, INT64_MAX, 0);
    assert_false(perf_map_name(&map, 0x1000, &name));
    perf_map_free(&map);
    unlink(in_root("/tmp/perf-7.map"));
}

static void only_regular_files_are_opened(void **state)
{
    struct access inside = access_for(geteuid(), getegid(), 0, root),
                  host = access_on_host(&inside);
    struct stat status;

    (void)state;
    assert_int_equal(mkfifo(in_root("/fifo"), 0600), 0);
    assert_int_equal(access_open(&inside, "/fifo", &status), -EINVAL);
    assert_int_equal(access_open(&inside, "/tmp", &status), -EINVAL);
    assert_int_equal(access_open(&inside, "tmp", &status), -ENOENT);
    assert_int_equal(access_open(&host, "/dev/null", &status), -EINVAL);
    assert_int_equal(access_open(&host, "/proc/self/status", &status), -EINVAL);
    unlink(in_root("/fifo"));
}

static int make_root(void **state)
{
    (void)state;
    return !mkdtemp(root) || mkdir(in_root("/tmp"), 0700);
}

static int remove_root(void **state)
{
    (void)state;
    return rmdir(in_root("/tmp")) || rmdir(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_names),
        cmocka_unit_test(a_name_of_a_billion_bytes_is_cut),
        cmocka_unit_test(perf_maps_of_three_runtimes),
        cmocka_unit_test(only_regular_files_are_opened),
    };

    return cmocka_run_group_tests(tests, make_root, remove_root);
}
