#include "follow.h"

#include <limits.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "complain.h"
#include "outputs.h"
#include "sampler.h"

#define NEVER UINT64_MAX
#define SAMPLER_PERIOD_NS UINT64_C(100000000)

static uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t after(uint64_t delay_ns)
{
    return delay_ns ? now_ns() + delay_ns : NEVER;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static int milliseconds_until(uint64_t instant)
{
    uint64_t now = now_ns();

    return instant <= now ? 0 : (int)earlier((instant - now - 1) / 1000000 + 1, INT_MAX);
}

void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct ais_profile *follow_snapshot(struct following *following)
{
    struct ais_profile *whole, *window = NULL;

    if (!succeeded(ais_target_snapshot(following->target, &whole)))
        return NULL;
    if (!following->baseline)
        return whole;
    succeeded(ais_profile_window(following->baseline, whole, &window));
    ais_profile_free(whole);
    return window;
}

static void checkpoint(struct following *following)
{
    struct ais_profile *profile =
        following->options->outputs.count ? follow_snapshot(following) : NULL;

    if (!profile)
        return;
    outputs_write_files(following->options,
                        &(struct report){profile, .pid = following->pid, .durable = true});
    following->has_checkpoint = true;
    ais_profile_free(profile);
}

void follow_stop_self(struct following *following, int signal)
{
    (void)following;
    signals_stop_self(signal);
}

static bool handle_signals(struct following *following)
{
    struct signalfd_siginfo signal;
    bool go_on = true;

    while (signals_next(&following->signals, &signal))
        go_on = following->on_signal(following, &signal) && go_on;
    return go_on;
}

bool follow_until(struct following *following, uint64_t limit_ns)
{
    uint64_t end = after(limit_ns), next_checkpoint = after(following->options->checkpoint_ns);

    for (;;) {
        uint64_t wake = earlier(earlier(end, next_checkpoint),
                                after(following->sampler ? SAMPLER_PERIOD_NS : 0));
        bool ended = ais_target_wait_or(following->target, following->signals.fd,
                                        milliseconds_until(wake)) == AIS_OK;

        if (!handle_signals(following) || ended || now_ns() >= end)
            return ended;
        if (following->sampler)
            sampler_follow(following->sampler, following->target);
        if (following->checkpoint_now || now_ns() >= next_checkpoint) {
            checkpoint(following);
            following->checkpoint_now = false;
            next_checkpoint = after(following->options->checkpoint_ns);
        }
    }
}

/* The segments are gone by now, so a report that reached no file would be lost. */
static void rescue(const struct ais_profile *profile)
{
    ais_report_write(profile, STDERR_FILENO,
                     &(struct ais_report_options){.size = sizeof(struct ais_report_options)});
}

bool follow_finish(struct following *following, struct ais_profile *profile)
{
    const struct options *options = following->options;
    struct report report = {profile, .pid = following->pid, .durable = following->has_checkpoint};
    struct signalfd_siginfo late;
    bool written = profile && outputs_write_files(options, &report);

    if (profile && !written && options->mode == LAUNCH)
        rescue(profile);
    sampler_close(following->sampler);
    ais_target_close(following->target);
    /* A stream can block for ever, so from here on a signal may end the command. */
    while (signals_next(&following->signals, &late))
        continue;
    signal(SIGXFSZ, SIG_IGN);
    signals_restore(&following->signals);
    written = profile && outputs_write_streams(options, &report) && written;
    ais_profile_free(following->baseline);
    ais_profile_free(profile);
    return written;
}
