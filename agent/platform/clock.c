#include "platform/clock.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#include "platform/kernel.h"
#include "platform/loaded.h"
#include "platform/nanoseconds.h"
#include "platform/time_namespace.h"

enum {
    CALIBRATION_NS = 5 * 1000 * 1000,
    CALIBRATION_READINGS = 256, /* a process that seldom asks for the time gains nothing */
    GOOD_FOR_NS = 4 * 1000 * 1000,
    UNDISTURBED_NS = 400,
};

enum stage {
    NO_ORIGIN,
    CLAIMED, /* for good, if the counter is not to be trusted */
    HAS_ORIGIN,
    CALIBRATED,
};

struct reading {
    uint64_t cycles;
    uint64_t ns;
};

typedef long clock_reader(clockid_t clock, struct timespec *time);

struct clock clock_state __attribute__((aligned(64)));
static enum stage stage;
static struct reading origin;
static unsigned readings;

static long ask_kernel(clockid_t clock, struct timespec *time)
{
    return kernel(SYS_clock_gettime, clock, time);
}

/* Not libc's function, which a library that fakes the time may have replaced. */
static clock_reader *find_reader(void)
{
    Elf64_Addr vdso = getauxval(AT_SYSINFO_EHDR);
    const struct link_map *second = loaded_first() ? loaded_first()->l_next : NULL;
    void *reader = second && second->l_addr == vdso ? loaded_symbol(second, CPU_VDSO_CLOCK) : NULL;

    return reader ? (clock_reader *)reader : ask_kernel;
}

uint64_t clock_exact(void)
{
    static clock_reader *cache;
    clock_reader *reader = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    struct timespec time = {0};

    if (unlikely(!reader)) {
        reader = find_reader();
        __atomic_store_n(&cache, reader, __ATOMIC_RELAXED);
    }
    reader(CLOCK_MONOTONIC, &time);
    return timespec_ns(time) - time_namespace.offsets.monotonic_ns;
}

/* Reads both clocks at one instant, or returns false if something came between. */
static bool read_both(uint64_t before_ns, struct reading *reading)
{
    reading->cycles = cpu_cycles();

    uint64_t span_ns = clock_exact() - before_ns;

    reading->ns = before_ns + span_ns / 2;
    return span_ns < UNDISTURBED_NS;
}

static bool claim(enum stage from)
{
    return __atomic_compare_exchange_n(&stage, &from, CLAIMED, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool clock_trusts_counter(void)
{
    static int8_t answer; /* 0 until the kernel has been asked */
    char source[32];

    if (!__atomic_load_n(&answer, __ATOMIC_RELAXED)) {
        kernel_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                         sizeof(source));
        __atomic_store_n(&answer, strcmp(source, CPU_CLOCK_SOURCE "\n") == 0 ? 1 : -1,
                         __ATOMIC_RELAXED);
    }
    return __atomic_load_n(&answer, __ATOMIC_RELAXED) > 0;
}

static void set_counter(struct reading now)
{
    __atomic_store_n(&clock_state.offset_ns, now.ns - clock_scaled(now.cycles), __ATOMIC_RELAXED);
    __atomic_store_n(&clock_state.set_at, now.cycles, __ATOMIC_RELEASE);
}

/* Two spans must agree: a suspension in either would have stopped the clock but not the counter. */
static void calibrate(struct reading now)
{
    uint64_t earlier = clock_state.scale;
    uint64_t scale = (uint64_t)(((unsigned __int128)(now.ns - origin.ns) << 32) /
                                ((now.cycles - origin.cycles) | 1));

    clock_state.scale = scale;
    if (!scale || (scale > earlier ? scale - earlier : earlier - scale) > scale / 4096) {
        origin = now;
        __atomic_store_n(&stage, HAS_ORIGIN, __ATOMIC_RELEASE);
        return;
    }
    if (!clock_trusts_counter())
        return;
    set_counter(now);
    __atomic_store_n(&clock_state.good_for, ((uint64_t)GOOD_FOR_NS << 32) / clock_state.scale,
                     __ATOMIC_RELEASE);
    __atomic_store_n(&stage, CALIBRATED, __ATOMIC_RELEASE);
}

uint64_t clock_synchronize(void)
{
    uint64_t now_ns = clock_exact();
    enum stage seen = __atomic_load_n(&stage, __ATOMIC_ACQUIRE);
    struct reading now;

    if (seen == CALIBRATED) {
        if (read_both(now_ns, &now))
            set_counter(now);
    } else if (seen == CLAIMED ||
               __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED) < CALIBRATION_READINGS) {
        return now_ns;
    } else if (seen == NO_ORIGIN) {
        if (read_both(now_ns, &now) && claim(NO_ORIGIN)) {
            origin = now;
            __atomic_store_n(&stage, HAS_ORIGIN, __ATOMIC_RELEASE);
        }
    } else if (clock_between(origin.ns, now_ns) >= CALIBRATION_NS) {
        if (read_both(now_ns, &now) && claim(HAS_ORIGIN))
            calibrate(now);
    }
    return now_ns;
}

bool clock_lease_take(struct clock_lease *lease, uint64_t until_ns)
{
    uint64_t good_for = __atomic_load_n(&clock_state.good_for, __ATOMIC_ACQUIRE);
    uint64_t cycles = cpu_cycles();

    if (cycles - __atomic_load_n(&clock_state.set_at, __ATOMIC_ACQUIRE) >= good_for)
        return false;

    uint64_t now_ns =
        clock_scaled(cycles) + __atomic_load_n(&clock_state.offset_ns, __ATOMIC_RELAXED);
    uint64_t span_ns = clock_between(now_ns, until_ns);

    *lease = (struct clock_lease){
        .from_cycles = cycles,
        .cycles = span_ns < GOOD_FOR_NS ? (span_ns << 32) / clock_state.scale : good_for,
        .from_ns = now_ns,
        .scale = clock_state.scale,
    };
    return true;
}
