#include "follow.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ais-stats/gpu.h>

#include "clock.h"
#include "complain.h"
#include "cut.h"
#include "gate/gate.h"
#include "live/live.h"
#include "outputs.h"
#include "sampler.h"

#define GRACE_NS (SECOND_NS / 10)
#define SAMPLER_PERIOD_NS (SECOND_NS / 10)

static uint64_t after(uint64_t delay_ns)
{
    return delay_ns ? ais_monotonic_ns() + delay_ns : NEVER;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static int milliseconds_until(uint64_t instant)
{
    uint64_t now = ais_monotonic_ns();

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

static struct ais_profile *snapshot(struct following *following, bool last)
{
    struct ais_profile *whole = NULL, *window = NULL;

    succeeded(last ? ais_target_last_snapshot(following->target, &whole)
                   : ais_target_snapshot(following->target, &whole));
    if (last)
        live_end(following->live, whole);
    if (!whole || !following->baseline)
        return whole;
    succeeded(ais_profile_window(following->baseline, whole, &window));
    ais_profile_free(whole);
    return window;
}

static void checkpoint(struct following *following)
{
    if (!following->options->outputs.count)
        return;
    struct ais_profile *profile =
        following->result ? following->result : snapshot(following, false);

    /* Until the stretch has begun, a checkpoint is of the whole run. */
    if (profile != following->result)
        cut_as_asked(following->options, &profile);
    if (profile)
        outputs_write_files(following->options,
                            &(struct report){profile, .pid = following->pid, .durable = true});
    following->has_checkpoint = true;
    if (profile != following->result)
        ais_profile_free(profile);
}

void follow_stop_self(struct following *following, int signal)
{
    live_suspend(following->live);
    signals_stop_self(signal, following->options->mode == LAUNCH ? following->pid : 0);
}

static bool handle_signals(struct following *following)
{
    struct signalfd_siginfo signal;
    bool go_on = true;

    while (signals_next(&following->signals, &signal)) {
        if (signal.ssi_signo == SIGWINCH)
            live_resize(following->live);
        go_on = following->on_signal(following, &signal) && go_on;
    }
    return go_on;
}

/* Helpers such as Python's resource tracker end just after their parent, and are no survivors. */
static void let_stragglers_end(struct ais_target *target)
{
    for (uint64_t end = after(GRACE_NS); ais_target_running(target) && ais_monotonic_ns() < end;) {
        usleep(2000);
        ais_target_poll(target);
    }
}

void follow(struct following *following)
{
    const struct options *options = following->options;
    uint64_t end = after(options->duration_ns), next_checkpoint = after(options->checkpoint_ns);
    int wake_fd = live_start(following->live, following->target, following->signals.fd);

    for (;;) {
        uint64_t wake = earlier(earlier(end, live_next_ns(following->live)),
                                after(following->sampler ? SAMPLER_PERIOD_NS : 0));
        int timeout_ms = milliseconds_until(earlier(wake, next_checkpoint));
        bool ended = ais_target_wait_or(following->target, wake_fd, timeout_ms) == AIS_OK;

        if (!handle_signals(following))
            return;
        if (ended) {
            let_stragglers_end(following->target);
            return;
        }
        if (ais_monotonic_ns() >= end) {
            if (options->mode != LAUNCH)
                return;
            following->result = snapshot(following, true);
            following->checkpoint_now = true;
            end = NEVER;
        }
        /* A launched program outlasts its live view. */
        if (!live_update(following->live) && options->mode != LAUNCH)
            return;
        if (following->sampler)
            sampler_follow(following->sampler, following->target);
        if (following->checkpoint_now || ais_monotonic_ns() >= next_checkpoint) {
            checkpoint(following);
            following->checkpoint_now = false;
            next_checkpoint = after(options->checkpoint_ns);
        }
    }
}

/* The segments are gone by now, so a report that reached no file would be lost. */
static void rescue(const struct ais_profile *profile)
{
    ais_report_write(profile, STDERR_FILENO,
                     &(struct ais_report_options){.size = sizeof(struct ais_report_options)});
}

int follow_finish(struct following *following)
{
    const struct options *options = following->options;
    struct ais_profile *profile = following->result ? following->result : snapshot(following, true);
    /* The run cannot be had again, so it is reported whole rather than not at all. */
    char *refusal = cut_as_asked(options, &profile) == AIS_OK ? NULL : strdup(ais_error_message());
    struct report report = {profile, .pid = following->pid, .durable = following->has_checkpoint};
    struct signalfd_siginfo late;
    bool written = profile && outputs_write_files(options, &report);

    live_close(following->live);
    if (refusal)
        complain("%s; the report is of the whole run", refusal);
    if (profile && options->mode == LAUNCH && options->gpu_sampling &&
        !ais_profile_count(profile, AIS_GPUS))
        complain("the program used no GPU, so --gpu-sampling had no effect");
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

    int verdict = profile && !refusal ? gate_judge(options, profile, NULL) : EXIT_FAILURE;

    ais_profile_free(following->baseline);
    ais_profile_free(profile);
    free(refusal);
    return verdict || written ? verdict : EXIT_FAILURE;
}
