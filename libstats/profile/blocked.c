#include "profile/blocked.h"

#include "profile/builder.h"
#include "profile/library_waits.h"

ais_id blocked_holder(const struct ais_profile *profile, const struct ais_blocked *thread)
{
    const struct ais_process *own = ais_profile_row(profile, AIS_PROCESSES, thread->process);
    struct ais_blocked key = {thread->process, thread->holder_tid};

    if (thread->holder_tid <= 0)
        return 0;
    if (thread->holder_pid <= 0 || thread->holder_pid == own->pid)
        return profile_find(profile, AIS_BLOCKED, &key);
    for (key.process = ais_profile_count(profile, AIS_PROCESSES); key.process; key.process--) {
        const struct ais_process *other = ais_profile_row(profile, AIS_PROCESSES, key.process);

        if (other->pid == thread->holder_pid && other->host == own->host &&
            other->state == own->state)
            return profile_find(profile, AIS_BLOCKED, &key);
    }
    return 0;
}

void blocked_seal(struct ais_profile *profile)
{
    for (ais_id id = ais_profile_count(profile, AIS_BLOCKED); id; id--) {
        struct ais_blocked *thread = profile_edit(profile, AIS_BLOCKED, id);
        struct library_wait wait = library_wait_at(profile, thread->stack, thread->cause);

        if (wait.cause && thread->holder_tid <= 0) {
            thread->cause = wait.cause;
            thread->object = profile_text(profile, wait.object);
        }
    }
}
