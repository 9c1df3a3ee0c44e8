#include "gpu/hsa/refusals.h"

#include <string.h>

#include "gpu/records.h"
#include "platform/kernel.h"
#include "platform/text.h"

static void add_hex(struct text *text, uint32_t number, unsigned least_digits)
{
    unsigned digits = least_digits;

    while (digits < 8 && number >> 4 * digits)
        digits++;
    while (digits--)
        text_add_bytes(text, &"0123456789abcdef"[number >> 4 * digits & 15], 1);
}

static void add_address(struct text *text, const struct rprof_gpu *gpu)
{
    add_hex(text, gpu->pci_domain, 4);
    text_add(text, ":");
    add_hex(text, gpu->pci_location >> 8, 2);
    text_add(text, ":");
    add_hex(text, gpu->pci_location >> 3 & 31, 2);
    text_add(text, ".");
    add_hex(text, gpu->pci_location & 7, 1);
}

rprof_ref gpu_title(const struct rprof_gpu *gpu)
{
    char title[96];
    struct text text = text_in(title, sizeof(title));

    add_address(&text, gpu);
    text_add(&text, " ");
    text_add(&text, gpu->name ? segment_at(gpu->name) : "");
    return gpu_text(title, NEED_SUMMARY);
}

/* As --gpu-sampling takes it. */
static void add_configuration(struct text *text, struct rprof_configuration configuration)
{
    text_add(text, configuration.unit == RPROF_NANOSECONDS ? "host-trap:"
                   : configuration.unit == RPROF_CYCLES    ? "stochastic:"
                                                           : "instructions:");
    text_add_number(text, rprof_gpu_interval(configuration));
    text_add(text, configuration.unit == RPROF_NANOSECONDS ? "us" : "");
}

static void add_process(struct text *text, int pid)
{
    char path[32], command[32];
    struct text name = text_in(path, sizeof(path));

    if (!pid) {
        text_add(text, "a process in another PID namespace");
        return;
    }
    text_add(&name, "/proc/");
    text_add_number(&name, pid);
    text_add(&name, "/comm");

    long length = kernel_read_file(path, command, sizeof(command));

    text_add(text, "pid ");
    text_add_number(text, pid);
    if (length > 1) {
        text_add(text, " (");
        text_add_bytes(text, command, length - 1);
        text_add(text, ")");
    }
}

static struct text begin(const struct rprof_gpu *gpu, struct rprof_configuration wanted)
{
    static char draft[sizeof(((struct refusal *)0)->message)];
    struct text text = text_in(draft, sizeof(draft));

    text_add(&text, "GPU ");
    add_address(&text, gpu);
    text_add(&text, " is not sampled with ");
    add_configuration(&text, wanted);
    text_add(&text, ": ");
    return text;
}

static rprof_ref publish(struct refusal *refusal, const char *id, const struct text *text)
{
    if (strcmp(refusal->message, text->bytes) != 0) {
        memcpy(refusal->message, text->bytes, text->length + 1);
        refusal->gap = (struct gap){id, refusal->message};
        refusal->note = gpu_text(refusal->message, NEED_SUMMARY);
        gap_note(&refusal->gap);
    }
    return refusal->note;
}

rprof_ref refuse_unsupported(struct refusal *refusal, const struct rprof_gpu *gpu,
                             struct rprof_configuration wanted, const struct device *device)
{
    struct text text = begin(gpu, wanted);

    if (!device->offers[0].method)
        text_add(&text, "PC sampling needs ROCm 6.2 or later, AMD's own amdgpu driver, and a GPU "
                        "such as the MI200 or MI300");
    for (unsigned i = 0; i < RPROF_MAX_OFFERS && device->offers[i].method; i++) {
        const struct rprof_offer *offer = &device->offers[i];

        text_add(&text, i ? ", or " : "choose from ");
        add_configuration(&text, (struct rprof_configuration){0, offer->unit, offer->min_interval});
        text_add(&text, " to ");
        add_configuration(&text, (struct rprof_configuration){0, offer->unit, offer->max_interval});
        text_add(&text, offer->flags & RPROF_POWER_OF_TWO ? " in powers of two" : "");
    }
    text_add(&text, ".");
    return publish(refusal, "gpu-sampling-unsupported", &text);
}

rprof_ref refuse_held(struct refusal *refusal, const struct rprof_gpu *gpu,
                      struct rprof_configuration wanted, const struct holder *holder)
{
    struct text text = begin(gpu, wanted);

    add_process(&text, holder->pid);
    text_add(&text, " holds it with another configuration. Wait for that to end, or share it with "
                    "--gpu-sampling=");
    add_configuration(&text, holder->configuration);
    text_add(&text, ".");
    return publish(refusal, "gpu-sampling-held", &text);
}

rprof_ref refuse_unsafe(struct refusal *refusal, const struct rprof_gpu *gpu,
                        struct rprof_configuration wanted)
{
    struct text text = begin(gpu, wanted);

    text_add(&text, "the program holds fine-grained memory there, which this ROCm may overwrite "
                    "when it starts to sample. Launching with --gpu-sampling starts at the first "
                    "queue, which usually comes before such memory.");
    return publish(refusal, "gpu-sampling-unsafe", &text);
}

rprof_ref refuse_failed(struct refusal *refusal, const struct rprof_gpu *gpu,
                        struct rprof_configuration wanted, unsigned status)
{
    struct text text = begin(gpu, wanted);

    text_add(&text, "the runtime refused (status 0x");
    add_hex(&text, status, 1);
    text_add(&text, "). Another profiler or a debugger may have the GPU, or a process in another "
                    "container: end that, and start the program again.");
    return publish(refusal, "gpu-sampling-failed", &text);
}
