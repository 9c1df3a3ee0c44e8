/* A poll on one descriptor is a wait on that one, and a poll on none is a sleep. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>

#include "outside/subject.h"
#include "proc/proc.h"

enum {
    NO_DESCRIPTOR = -1,
    SEVERAL_DESCRIPTORS = -2,
    LONGEST_LIST = 64,
};

/* Takes one more descriptor into account. */
static int sole(int so_far, int fd)
{
    return so_far == NO_DESCRIPTOR || so_far == fd ? fd : SEVERAL_DESCRIPTORS;
}

static void sight_sole(struct subject *subject, int tid, int fd, struct sighting *sighting)
{
    if (fd == NO_DESCRIPTOR)
        sighting->cause = AIS_TIME_SLEEP;
    if (fd >= 0)
        sight_descriptor(subject, tid, fd, sighting);
    /* A poll does not wait for storage, only for a device to have news. */
    if (sighting->cause == AIS_TIME_IO)
        sighting->cause = AIS_TIME_EVENT;
}

void sight_poll(struct subject *subject, int tid, struct sighting *sighting)
{
    size_t count = (uint32_t)sighting->call.arguments[1], bytes = count * sizeof(struct pollfd);
    struct pollfd list[LONGEST_LIST];
    int found = NO_DESCRIPTOR;

    if (count > LONGEST_LIST ||
        subject_read(subject, sighting->call.arguments[0], list, bytes) != bytes)
        return;
    for (size_t i = 0; i < count; i++)
        found = list[i].fd >= 0 ? sole(found, list[i].fd) : found;
    sight_sole(subject, tid, found, sighting);
}

void sight_select(struct subject *subject, int tid, struct sighting *sighting)
{
    const uint64_t *arguments = sighting->call.arguments;
    int count = (int)arguments[0], found = NO_DESCRIPTOR;

    if (count < 0 || count > FD_SETSIZE)
        return;
    for (int i = 1; i <= 3; i++) {
        fd_set set = {0};

        if (arguments[i])
            subject_read(subject, arguments[i], &set, (count + 7) / 8);
        for (int fd = 0; fd < count; fd++)
            found = FD_ISSET(fd, &set) ? sole(found, fd) : found;
    }
    sight_sole(subject, tid, found, sighting);
}

void sight_epoll(struct subject *subject, int tid, struct sighting *sighting)
{
    static const char label[] = "\ntfd:";
    char name[32], info[512];
    int found = NO_DESCRIPTOR;

    snprintf(name, sizeof(name), "fdinfo/%d", (int)sighting->call.arguments[0]);
    if (proc_read(tid, name, info, sizeof(info)) <= 0)
        return;
    for (const char *at = info; (at = strstr(at, label)); at++)
        found = sole(found, atoi(at + strlen(label)));

    struct sighting member = *sighting;

    sight_sole(subject, tid, found, &member);
    /* An event loop that watches only the socket pair that wakes it is waiting for no peer. */
    if (strcmp(member.object, SOCKET_PAIR) != 0)
        *sighting = member;
    else if ((int)sighting->call.arguments[3] > 0)
        *sighting = (struct sighting){AIS_TIME_SLEEP, "event loop's timer", .call = member.call};
}
