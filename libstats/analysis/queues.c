/* An asynchronous interface that is used one request at a time. */
#include <ais-stats/async.h>

#include "analysis/rules.h"

enum {
    MANY_REQUESTS = 100,
};

static bool is_wait_of(const struct survey *survey, const struct ais_sample *sample,
                       const void *suspect)
{
    (void)survey;
    return sample->op == AIS_OP_WAIT &&
           sample->process == ((const struct suspect *)suspect)->process;
}

static void diagnose_interface(struct diagnosis *diagnosis, unsigned interface)
{
    struct ais_profile *profile = diagnosis->profile;
    const struct ais_queue *worst = NULL;
    uint64_t requests = 0, time_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_QUEUES); id; id--) {
        const struct ais_queue *queue = ais_profile_row(profile, AIS_QUEUES, id);

        if (queue->interface != interface || !queue->file ||
            ais_histogram_quantile(&queue->depth, 0.95) > 1)
            continue;
        count_add(&requests, queue->completed);
        count_add(&time_ns, queue->storage_wait_ns);
        if (!worst || queue->storage_wait_ns > worst->storage_wait_ns)
            worst = queue;
    }
    if (!worst || requests < MANY_REQUESTS || !diagnosis_matters(diagnosis, time_ns))
        return;

    const struct ais_file *file = ais_profile_row(profile, AIS_FILES, worst->file);

    diagnosis_add_cost(
        diagnosis,
        (struct ais_finding){
            "queue-depth-1",
            profile_format(profile, "%s requests on %s%s went through %s one at a time.",
                           ais_count(requests).text, file->path,
                           requests > worst->completed ? " and elsewhere" : "",
                           ais_interface_name(interface)),
            "Submit 16 or more before waiting for one, so that the device has work.", file->path, 0,
            time_ns},
        time_ns, is_wait_of, (struct suspect){.process = worst->process});
}

void diagnose_queues(struct diagnosis *diagnosis)
{
    for (unsigned interface = AIS_VIA_IO_URING; interface <= AIS_VIA_POSIX_AIO; interface++)
        diagnose_interface(diagnosis, interface);
}
