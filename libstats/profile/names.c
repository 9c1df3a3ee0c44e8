/* The names that reports give to the values of enums. */
#include <ais-stats/profile.h>

#include <errno.h>

static const char *pick(const char *const *names, size_t bytes, unsigned value)
{
    return value < bytes / sizeof *names && names[value] ? names[value] : "unknown";
}

const char *ais_op_name(unsigned op)
{
    static const char *const names[] = {"none", "read", "write", "open",   "close",  "stat",
                                        "seek", "sync", "list",  "rename", "unlink", "wait"};
    return pick(names, sizeof names, op);
}

const char *ais_interface_name(unsigned interface)
{
    static const char *const names[] = {"posix",  "stdio",     "copy",       "io_uring",
                                        "libaio", "posix_aio", "gpu_direct", "gpu_direct_async"};
    return pick(names, sizeof names, interface);
}

const char *ais_kind_name(unsigned kind)
{
    static const char *const names[] = {"unknown", "file",     "block",  "directory", "pipe",
                                        "socket",  "terminal", "device", "other"};
    return pick(names, sizeof names, kind);
}

const char *ais_state_name(unsigned state)
{
    static const char *const names[] = {"running", "exited", "killed", "gone"};
    return pick(names, sizeof names, state);
}

const char *ais_thread_state_name(unsigned state)
{
    static const char *const names[] = {"unknown", "running", "sleeping", "uninterruptible",
                                        "stopped"};
    return pick(names, sizeof names, state);
}

const char *ais_time_cause_name(unsigned cause)
{
    static const char *const names[] = {"none",  "cpu",       "io",    "fault", "lock",
                                        "gil",   "thread",    "child", "peer",  "sleep",
                                        "event", "run-queue", "mpi",   "gpu",   "unknown"};
    return pick(names, sizeof names, cause);
}

const char *ais_frame_kind_name(unsigned kind)
{
    static const char *const names[] = {"native", "interpreter", "gpu", "marker"};
    return pick(names, sizeof names, kind);
}

#define NAMED(error) [error] = #error

/* strerrorname_np() needs glibc 2.32. */
const char *ais_errno_name(unsigned error)
{
    static const char *const names[] = {
        NAMED(EPERM),       NAMED(ENOENT),       NAMED(ESRCH),        NAMED(EINTR),
        NAMED(EIO),         NAMED(ENXIO),        NAMED(E2BIG),        NAMED(ENOEXEC),
        NAMED(EBADF),       NAMED(ECHILD),       NAMED(EAGAIN),       NAMED(ENOMEM),
        NAMED(EACCES),      NAMED(EFAULT),       NAMED(ENOTBLK),      NAMED(EBUSY),
        NAMED(EEXIST),      NAMED(EXDEV),        NAMED(ENODEV),       NAMED(ENOTDIR),
        NAMED(EISDIR),      NAMED(EINVAL),       NAMED(ENFILE),       NAMED(EMFILE),
        NAMED(ENOTTY),      NAMED(ETXTBSY),      NAMED(EFBIG),        NAMED(ENOSPC),
        NAMED(ESPIPE),      NAMED(EROFS),        NAMED(EMLINK),       NAMED(EPIPE),
        NAMED(EDOM),        NAMED(ERANGE),       NAMED(EDEADLK),      NAMED(ENAMETOOLONG),
        NAMED(ENOLCK),      NAMED(ENOSYS),       NAMED(ENOTEMPTY),    NAMED(ELOOP),
        NAMED(ENOMSG),      NAMED(EBADE),        NAMED(EBADR),        NAMED(ENODATA),
        NAMED(ETIME),       NAMED(ENONET),       NAMED(EREMOTE),      NAMED(ENOLINK),
        NAMED(ECOMM),       NAMED(EPROTO),       NAMED(EBADMSG),      NAMED(EOVERFLOW),
        NAMED(EBADFD),      NAMED(EILSEQ),       NAMED(ENOTSOCK),     NAMED(EDESTADDRREQ),
        NAMED(EMSGSIZE),    NAMED(EPROTOTYPE),   NAMED(ENOPROTOOPT),  NAMED(EPROTONOSUPPORT),
        NAMED(EOPNOTSUPP),  NAMED(EAFNOSUPPORT), NAMED(EADDRINUSE),   NAMED(EADDRNOTAVAIL),
        NAMED(ENETDOWN),    NAMED(ENETUNREACH),  NAMED(ENETRESET),    NAMED(ECONNABORTED),
        NAMED(ECONNRESET),  NAMED(ENOBUFS),      NAMED(EISCONN),      NAMED(ENOTCONN),
        NAMED(ESHUTDOWN),   NAMED(ETOOMANYREFS), NAMED(ETIMEDOUT),    NAMED(ECONNREFUSED),
        NAMED(EHOSTDOWN),   NAMED(EHOSTUNREACH), NAMED(EALREADY),     NAMED(EINPROGRESS),
        NAMED(ESTALE),      NAMED(EUCLEAN),      NAMED(EREMOTEIO),    NAMED(EDQUOT),
        NAMED(ENOMEDIUM),   NAMED(EMEDIUMTYPE),  NAMED(ECANCELED),    NAMED(ENOKEY),
        NAMED(EKEYEXPIRED), NAMED(EKEYREVOKED),  NAMED(EKEYREJECTED), NAMED(EHWPOISON),
    };
    return pick(names, sizeof names, error);
}
