#include "proc/topology.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CPUS = 8192,
    MOST_LAYERS = 8, /* of devices made of others, as LVM on RAID */
    UNDECIDED = -2,
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static unsigned node_count;
static uint8_t cpu_nodes[MOST_CPUS]; /* plus one */

static const char *sysfs(void)
{
    return secure_getenv("AIS_STATS_SYSFS") ?: "/sys";
}

static bool read_line(const char *folder, const char *name, char *line, int capacity)
{
    char path[PATH_MAX];
    FILE *file = snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path)
                     ? fopen(path, "re")
                     : NULL;
    bool read = file && fgets(line, capacity, file);

    if (file)
        fclose(file);
    return read;
}

/*
 * Not through libnuma, which makes calls as it loads that a sandbox may kill for. A list is as in
 * "0-3,8".
 */
static void read_nodes(void)
{
    char folder[PATH_MAX];

    snprintf(folder, sizeof(folder), "%s/devices/system/node", sysfs());

    DIR *nodes = opendir(folder);

    for (const struct dirent *entry; nodes && (entry = readdir(nodes));) {
        char name[64], list[4096];
        unsigned node;

        if (sscanf(entry->d_name, "node%u", &node) != 1 || node >= TOPOLOGY_NODES)
            continue;
        snprintf(name, sizeof(name), "node%u/cpulist", node);
        if (!read_line(folder, name, list, sizeof(list)))
            continue;
        node_count++;
        for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
            unsigned long cpu = strtoul(at, &at, 10);

            for (unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;
                 cpu <= last && cpu < MOST_CPUS; cpu++)
                cpu_nodes[cpu] = (uint8_t)(node + 1);
        }
    }
    if (nodes)
        closedir(nodes);
}

unsigned topology_node_count(void)
{
    pthread_once(&once, read_nodes);
    return node_count ?: 1;
}

int topology_cpu_node(unsigned cpu)
{
    pthread_once(&once, read_nodes);
    return cpu < MOST_CPUS ? cpu_nodes[cpu] - 1 : -1;
}

/* A disk has no node of its own, but its controller, some folders up, has. */
static int node_above(const char *device)
{
    char path[PATH_MAX], line[16];

    if (!realpath(device, path))
        return -1;
    for (char *end = path + strlen(path); end && end > path; end = strrchr(path, '/')) {
        *end = '\0';
        if (read_line(path, "numa_node", line, sizeof(line)) && atoi(line) >= 0)
            return atoi(line);
    }
    return -1;
}

int topology_pci_node(const char *address)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/bus/pci/devices/%s", sysfs(), address);
    return strchr(address, '/') || !*address ? -1 : node_above(path);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int node_of_disk(const char *disk, unsigned layers)
{
    char pattern[PATH_MAX + 64];
    int node = node_above(disk);
    glob_t parts;

    /* The second pair is for a partition, whose parts are its disk's. */
    snprintf(pattern, sizeof(pattern), "%s/{slaves,multipath,../slaves,../multipath}/*", disk);
    if (node >= 0 || !layers || glob(pattern, GLOB_BRACE, NULL, &parts) != 0)
        return node;
    node = UNDECIDED;
    for (size_t i = 0; i < parts.gl_pathc && node != -1; i++) {
        int part = node_of_disk(parts.gl_pathv[i], layers - 1);

        node = node == UNDECIDED || node == part ? part : -1;
    }
    globfree(&parts);
    return node;
}

int topology_block_node(unsigned major, unsigned minor)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/dev/block/%u:%u", sysfs(), major, minor);
    return node_of_disk(path, MOST_LAYERS);
}
