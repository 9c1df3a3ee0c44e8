/* ais-stats -p PID, and --watch alone. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"
#include "follow.h"
#include "live/live.h"
#include "modes.h"
#include "outputs.h"
#include "sampler.h"

enum {
    SHORT_LOOK_MS = 100, /* with -i, at a process that has no agent to have kept its past */
};

/* A signal that would end the reader brings the report forward. The target never gets one. */
static bool on_signal(struct following *following, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_signo == SIGTSTP)
        follow_stop_self(following, SIGTSTP);
    return signal->ssi_signo != SIGINT && signal->ssi_signo != SIGTERM &&
           signal->ssi_signo != SIGHUP;
}

static bool begin(struct following *following)
{
    const struct options *options = following->options;
    struct ais_target_options target_options = options_for_target(options);

    if (!outputs_check(options, following->pid) || !signals_take(&following->signals, false) ||
        !succeeded(options->mode == ATTACH
                       ? ais_target_attach(following->pid, &target_options, &following->target)
                       : ais_target_attach_all(&target_options, &following->target)) ||
        !sampler_open(options, following->target, &following->sampler) ||
        !live_open(options, &following->live))
        return false;
    if (options->immediately && !options->duration_ns)
        return true;
    /* A target that has ended has no window, only its whole life. */
    if (!ais_target_poll(following->target) && options->duration_ns)
        return succeeded(ais_target_snapshot(following->target, &following->baseline));
    return true;
}

static bool announce(unsigned fd)
{
    return !fd || write((int)fd, "\n", 1) == 1 ||
           complain("cannot write to descriptor %u of --ready-fd: %s", fd, strerror(errno));
}

int attach_to_target(const struct options *options)
{
    struct following following = {
        .options = options,
        .pid = options->pid ? (int)options->pid : getpid(),
        .on_signal = on_signal,
    };

    /* Later, that number could be one of the command's own descriptors. */
    if (options->ready_fd && fcntl((int)options->ready_fd, F_GETFD) < 0) {
        complain("descriptor %u of --ready-fd is not open", options->ready_fd);
        return EXIT_FAILURE;
    }
    raise_descriptor_limit();
    if (!begin(&following) || !announce(options->ready_fd)) {
        live_close(following.live);
        sampler_close(following.sampler);
        ais_target_close(following.target);
        return EXIT_FAILURE;
    }
    if (!options->immediately || options->duration_ns)
        follow(&following);
    else if (ais_target_outsiders(following.target))
        ais_target_wait_or(following.target, following.signals.fd, SHORT_LOOK_MS);
    return follow_finish(&following);
}
