/* confine RULE... -- PROGRAM...: runs a program under a seccomp filter. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "workload.h"

enum {
    ANY = -1,
    ABSENT = SECCOMP_RET_ERRNO | ENOSYS,
    INVALID = SECCOMP_RET_ERRNO | EINVAL,
};

static const struct rule {
    const char *name;
    unsigned call;
    int third_argument;
    unsigned verdict;
} rules[] = {
    /* What Linux 4.18 lacks, by number: an old libc's headers lack them too. */
    {"linux-4.18", SYS_madvise, 23, INVALID}, /* MADV_POPULATE_WRITE */
    {"linux-4.18", 424, ANY, ABSENT},         /* pidfd_send_signal */
    {"linux-4.18", 425, ANY, ABSENT},         /* io_uring_setup */
    {"linux-4.18", 434, ANY, ABSENT},         /* pidfd_open */
    {"linux-4.18", 435, ANY, ABSENT},         /* clone3 */
    {"linux-4.18", 436, ANY, ABSENT},         /* close_range */
    {"linux-4.18", 437, ANY, ABSENT},         /* openat2 */
    {"linux-4.18", 439, ANY, ABSENT},         /* faccessat2 */
    {"no-wipe-on-fork", SYS_madvise, 18, INVALID},
    {"kill-getrusage", SYS_getrusage, ANY, SECCOMP_RET_KILL_PROCESS},
    {"kill-reboot", SYS_reboot, ANY, SECCOMP_RET_KILL_PROCESS},
};

static struct sock_filter instructions[128];
static struct sock_fprog filter = {.filter = instructions};

static void add(unsigned short code, unsigned value, unsigned char skip_if_false)
{
    instructions[filter.len++] = (struct sock_filter){code, 0, skip_if_false, value};
}

static void add_rule(const struct rule *rule)
{
    add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0);
    add(BPF_JMP | BPF_JEQ | BPF_K, rule->call, rule->third_argument == ANY ? 1 : 3);
    if (rule->third_argument != ANY) {
        add(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2]), 0);
        add(BPF_JMP | BPF_JEQ | BPF_K, rule->third_argument, 1);
    }
    add(BPF_RET | BPF_K, rule->verdict, 0);
}

int main(int count, char **arguments)
{
    int at = 1;

    for (; at < count - 2 && strcmp(arguments[at], "--") != 0; at++) {
        for (size_t i = 0; i < sizeof(rules) / sizeof(*rules); i++) {
            if (strcmp(rules[i].name, arguments[at]) == 0)
                add_rule(&rules[i]);
        }
    }
    if (!filter.len)
        errx(2, "no such rule");
    add(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0);
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter), "seccomp");
    execvp(arguments[at + 1], arguments + at + 1);
    err(127, "%s", arguments[at + 1]);
}
