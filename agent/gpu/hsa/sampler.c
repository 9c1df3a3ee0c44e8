#include "gpu/hsa/sampler.h"

#include "gpu/hsa/refusals.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "publish/scratch.h"
#include "rprof/gpu_interval.h"
#include "thread/thread.h"

enum {
    RING_SLOTS = 1 << 15,
    /* How often samples are fetched from the runtime, and a GPU that is held is asked for again. */
    TEND_EVERY_NS = 100 * 1000 * 1000,
};

struct sampler {
    uint32_t driving; /* held by the thread that may touch the rest */
    bool closed;
    bool joins;          /* with its standing wish, it takes whatever configuration others have */
    hsa_status_t failed; /* the runtime does not recover from a session that failed to start */
    struct device_request answered;
    uint64_t due_ns;
    struct device device;
    struct session session;
    struct refusal refusal;
};

static struct gap bad_setting = {
    "gpu-sampling-setting",
    "AIS_STATS_GPU_SAMPLING is not understood, so no GPU is sampled. Set it to 1, to an interval "
    "such as 500us, or to a method with one, such as stochastic:1048576.",
};

static bool is_running(const struct sampler *sampler)
{
    return rprof_load(&sampler->session.configuration.method);
}

static struct sampler *make_sampler(struct gpu *gpu)
{
    struct sampler *sampler = scratch_take(sizeof(*sampler));

    if (!sampler || 1 + gpu->index >= RPROF_MAX_DEVICES)
        return NULL;
    sampler->session = (struct session){gpu, &sampler->device};
    sampler->device = (struct device){.number = 1 + gpu->index, .ring_slots = RING_SLOTS};
    pcs_offers(gpu, sampler->device.offers);
    return device_publish(&sampler->device, RPROF_DEVICE_GPU, gpu_title(gpu->record)) ? sampler
                                                                                      : NULL;
}

static struct rprof_gpu_setting read_setting(void)
{
    const char *text = agent_setting("AIS_STATS_GPU_SAMPLING");
    struct rprof_gpu_setting setting;

    if (rprof_parse_gpu_setting(text ? text : "", &setting))
        return setting;
    gap_note(&bad_setting);
    return (struct rprof_gpu_setting){0};
}

bool samplers_open(void)
{
    struct rprof_gpu_setting setting = read_setting();

    pcs_bind();
    for (struct gpu *gpu = runtime.gpus; gpu; gpu = gpu->next) {
        if (!gpu->agent.handle || (!gpu->sampler && !(gpu->sampler = make_sampler(gpu))))
            continue;
        gpu->sampler->closed = false;
        gpu->sampler->failed = HSA_STATUS_SUCCESS;
        gpu->sampler->answered = (struct device_request){0};
        gpu->sampler->joins = setting.joins;
        gpu->sampler->device.standing = setting.configuration;
    }
    return setting.configuration.method;
}

static void mark(struct gpu *gpu, bool sampling)
{
    struct rprof_gpu *record = gpu->record;
    struct rprof_configuration configuration = gpu->sampler->session.configuration;

    if (!runtime_enter())
        return;
    if (sampling) {
        rprof_store(&record->sampling_method, configuration.method);
        rprof_store(&record->sampling_unit, configuration.unit);
        rprof_store(&record->sampling_interval, configuration.interval);
    }
    rprof_store(&record->flags,
                (record->flags & ~RPROF_GPU_SAMPLING) | (sampling ? RPROF_GPU_SAMPLING : 0));
    if (!configuration.method)
        claim_release(record);
    gpu_leave();
}

static void stop(struct gpu *gpu)
{
    if (is_running(gpu->sampler)) {
        session_stop(&gpu->sampler->session);
        mark(gpu, false);
    }
}

static bool is_offered(const struct sampler *sampler, struct rprof_configuration configuration)
{
    for (unsigned i = 0; i < RPROF_MAX_OFFERS; i++) {
        if (rprof_offer_covers(&sampler->device.offers[i], &configuration))
            return true;
    }
    return false;
}

/* Another user must not be able to slow the program down by choosing a tiny interval. */
static bool is_gentle(struct rprof_configuration configuration)
{
    return configuration.interval >= (configuration.unit == RPROF_NANOSECONDS
                                          ? RPROF_GPU_DEFAULT_INTERVAL_NS
                                          : RPROF_GPU_DEFAULT_INTERVAL_COUNT) /
                                         16;
}

/* Takes the GPU for `*wanted`, or for what it settles on instead. If false, `*note` says why. */
static bool agree(struct gpu *gpu, struct rprof_configuration *wanted, rprof_ref *note)
{
    struct sampler *sampler = gpu->sampler;
    bool joins = sampler->joins && same_configuration(*wanted, sampler->device.standing);
    struct holder holder;

    if (sampler->failed) {
        *note = refuse_failed(&sampler->refusal, gpu->record, *wanted, sampler->failed);
        return false;
    }
    if (!is_offered(sampler, *wanted)) {
        *note = refuse_unsupported(&sampler->refusal, gpu->record, *wanted, &sampler->device);
        return false;
    }
    if (session_could_overwrite(gpu)) {
        *note = refuse_unsafe(&sampler->refusal, gpu->record, *wanted);
        return false;
    }
    *wanted = rprof_claimed(rprof_claim_byte(*wanted));
    if (claim_take(gpu->record, *wanted, &holder))
        return true;

    struct rprof_configuration theirs = holder.configuration;

    if (joins && is_offered(sampler, theirs) && is_gentle(theirs) &&
        claim_take(gpu->record, theirs, &holder)) {
        *wanted = theirs;
        return true;
    }
    *note = refuse_held(&sampler->refusal, gpu->record, *wanted, &holder);
    return false;
}

static rprof_ref start(struct gpu *gpu, struct rprof_configuration wanted)
{
    struct sampler *sampler = gpu->sampler;
    rprof_ref note = 0;

    if (!runtime_enter())
        return 0;
    /* While a GPU is sampled, its driver lists only the method in use. */
    pcs_offers(gpu, sampler->device.offers);
    device_update_offers(&sampler->device);

    bool agreed = agree(gpu, &wanted, &note);

    gpu_leave();
    if (!agreed)
        return note;
    sampler->failed = session_start(&sampler->session, wanted);
    mark(gpu, !sampler->failed);
    if (sampler->failed && runtime_enter()) {
        note = refuse_failed(&sampler->refusal, gpu->record, wanted, sampler->failed);
        gpu_leave();
    }
    return note;
}

static void answer(struct gpu *gpu, const struct device_request *wish)
{
    struct sampler *sampler = gpu->sampler;
    rprof_ref note = 0;

    if (!same_configuration(wish->configuration, sampler->answered.configuration) &&
        !same_configuration(wish->configuration, sampler->session.configuration))
        stop(gpu);
    if (is_running(sampler)) {
        session_flush(&sampler->session);
        mark(gpu, true);
    } else if (wish->configuration.method) {
        note = start(gpu, wish->configuration);
    }
    sampler->answered = *wish;
    device_acknowledge(&sampler->device, wish, sampler->session.configuration, note);
}

/* The runtime's callbacks need the GPU lock, so a thread that holds it must not wait for them. */
static bool could_wait(void)
{
    if (!runtime_enter())
        return false;
    gpu_leave();
    return true;
}

static bool try_drive(struct sampler *sampler)
{
    return sampler && !__atomic_exchange_n(&sampler->driving, true, __ATOMIC_ACQUIRE);
}

void gpu_sampler_poll(struct gpu *gpu)
{
    struct sampler *sampler = gpu->sampler;

    if (!try_drive(sampler))
        return;

    uint64_t now_ns = clock_now();
    struct device_request wish = device_requested(&sampler->device, now_ns);
    bool due = wish.generation != sampler->answered.generation ||
               !same_configuration(wish.configuration, sampler->answered.configuration) ||
               (wish.configuration.method && now_ns >= sampler->due_ns);

    if (unlikely(due) && !sampler->closed && could_wait()) {
        answer(gpu, &wish);
        sampler->due_ns = clock_now() + TEND_EVERY_NS;
    }
    rprof_release(&sampler->driving, false);
}

void gpu_samplers_poll(void)
{
    for (struct gpu *gpu = agent_active() ? rprof_acquire(&runtime.gpus) : NULL; gpu;
         gpu = gpu->next) {
        if (rprof_load(&gpu->queues))
            gpu_sampler_poll(gpu);
    }
}

bool samplers_are_running(void)
{
    struct gpu *gpu = rprof_acquire(&runtime.gpus);

    while (gpu && !(gpu->sampler && is_running(gpu->sampler)))
        gpu = gpu->next;
    return gpu;
}

static void with_each(void (*act)(struct gpu *gpu), bool patiently)
{
    for (struct gpu *gpu = could_wait() ? rprof_acquire(&runtime.gpus) : NULL; gpu;
         gpu = gpu->next) {
        bool driving = try_drive(gpu->sampler);

        for (; !driving && gpu->sampler && patiently; driving = try_drive(gpu->sampler))
            kernel(SYS_sched_yield);
        if (driving) {
            act(gpu);
            rprof_release(&gpu->sampler->driving, false);
        }
    }
}

static void flush(struct gpu *gpu)
{
    if (is_running(gpu->sampler))
        session_flush(&gpu->sampler->session);
}

static void drain(struct gpu *gpu)
{
    flush(gpu);
    mark(gpu, false);
}

static void close_sampler(struct gpu *gpu)
{
    struct sampler *sampler = gpu->sampler;

    stop(gpu);
    sampler->closed = true;
    device_acknowledge(&sampler->device, &sampler->answered, sampler->session.configuration, 0);
}

void samplers_flush(void)
{
    with_each(flush, true);
}

void samplers_drain(void)
{
    with_each(drain, false);
}

void samplers_close(void)
{
    with_each(close_sampler, true);
}
