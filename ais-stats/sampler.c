#include "sampler.h"

#include <stdlib.h>

#include <ais-stats/gpu.h>

#include "complain.h"

enum {
    MAX_DEVICES = 64,
};

struct user {
    struct user *next;
    int pid;
    bool present;
    struct ais_sampling *context; /* NULL if the process refused */
};

struct sampler {
    struct ais_configuration cpu; /* a method of AIS_METHOD_NONE asks for nothing */
    struct ais_configuration gpu;
    struct user *users;
    unsigned gpus;
    bool refused;
};

static bool parse(const struct options *options, struct sampler *sampler)
{
    return (!(options->method || options->interval) ||
            succeeded(ais_configuration_parse(getenv("AIS_STATS_METHOD"),
                                              getenv("AIS_STATS_INTERVAL"), &sampler->cpu))) &&
           (!options->gpu_sampling ||
            succeeded(ais_gpu_configuration_parse(options->gpu_sampling, &sampler->gpu)));
}

bool sampler_check(const struct options *options)
{
    struct sampler sampler = {0};

    if (!parse(options, &sampler))
        return false;
    if (options->mode == ATTACH && options->interval && !sampler.cpu.method)
        return complain("sampling can be turned off only at the launch; leave --interval out");
    if (options->immediately && !options->duration_ns && (sampler.cpu.method || sampler.gpu.method))
        return complain("-i leaves no time to sample; use --duration instead");
    return true;
}

static enum ais_status configure(struct sampler *sampler, struct ais_sampling *context)
{
    struct ais_device devices[MAX_DEVICES];
    size_t count = 0, held = 0;
    enum ais_status status = ais_sampling_devices(context, devices, MAX_DEVICES, &count);

    for (size_t i = 0; status == AIS_OK && i < count && i < MAX_DEVICES; i++) {
        bool gpu = devices[i].kind == AIS_DEVICE_GPU;
        const struct ais_configuration *wanted = gpu ? &sampler->gpu : &sampler->cpu;

        if (!wanted->method)
            continue;
        status = ais_sampling_configure(context, devices[i].id, wanted, NULL);
        sampler->gpus += gpu;
        held++;
    }
    return status == AIS_OK && held ? ais_sampling_start(context) : status;
}

static void meet(int pid, void *context)
{
    struct sampler *sampler = context;
    struct user *user = sampler->users;

    while (user && user->pid != pid)
        user = user->next;
    if (!user && (user = calloc(1, sizeof(*user)))) {
        *user = (struct user){.next = sampler->users, .pid = pid};
        sampler->users = user;
        enum ais_status status = ais_sampling_open(pid, &user->context);
        if (status == AIS_OK)
            status = configure(sampler, user->context);
        /* One line is enough, and a process that has just ended needs none. */
        if (status != AIS_NOT_FOUND && !sampler->refused)
            sampler->refused = !succeeded(status);
    }
    if (user)
        user->present = true;
}

static void drop_absent(struct sampler *sampler)
{
    for (struct user **link = &sampler->users; *link;) {
        struct user *user = *link;

        if (user->present) {
            user->present = false;
            link = &user->next;
        } else {
            *link = user->next;
            ais_sampling_close(user->context);
            free(user);
        }
    }
}

void sampler_follow(struct sampler *sampler, struct ais_target *target)
{
    ais_target_visit(target, meet, sampler);
    drop_absent(sampler);
}

bool sampler_open(const struct options *options, struct ais_target *target, struct sampler **result)
{
    struct sampler wanted = {0};

    if (!parse(options, &wanted))
        return false;
    if (!wanted.cpu.method && !wanted.gpu.method)
        return true;
    struct sampler *sampler = *result = malloc(sizeof(*sampler));
    if (!sampler)
        return complain("out of memory");
    *sampler = wanted;
    sampler_follow(sampler, target);
    if (!sampler->users)
        return complain("process %u has no running agent whose sampling could be set; start it "
                        "under ais-stats",
                        options->pid);
    if (!sampler->refused && sampler->gpu.method && !sampler->gpus)
        complain("process %u uses no GPU, so --gpu-sampling has no effect", options->pid);
    return !sampler->refused;
}

void sampler_close(struct sampler *sampler)
{
    if (sampler)
        drop_absent(sampler);
    free(sampler);
}
