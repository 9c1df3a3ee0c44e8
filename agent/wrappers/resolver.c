/* Looking up hosts by name or address, which libc does out of sight of the other wrappers. */
#include <netdb.h>

#include "calls/wait.h"
#include "platform/next.h"
#include "platform/text.h"

struct lookup {
    struct io_call call;
    uint64_t nested_ns;
};

static void lookup_begin(struct lookup *lookup, const char *host, uintptr_t caller)
{
    char name[128];
    struct text text = text_in(name, sizeof(name));

    text_add(&text, "lookup of ");
    text_add(&text, host ? host : "an address");
    lookup->nested_ns = io_nested_ns();
    wait_begin(&lookup->call, RPROF_TIME_PEER,
               wait_object((struct object){RPROF_OBJECT_NAMED, name}), caller);
}

/* Its reads of /etc/hosts and the like have been counted as I/O. */
static void lookup_end(struct lookup *lookup)
{
    io_leave_out_nested(&lookup->call, lookup->nested_ns);
    wait_end(&lookup->call);
}

EXPORT int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    struct lookup lookup;

    lookup_begin(&lookup, host, CALLER);

    int result = NEXT(getaddrinfo)(host, service, hints, found);

    lookup_end(&lookup);
    return result;
}

EXPORT int getnameinfo(const struct sockaddr *address, socklen_t length, char *name,
                       socklen_t name_size, char *service, socklen_t service_size, int flags)
{
    struct lookup lookup;

    lookup_begin(&lookup, NULL, CALLER);

    int result = NEXT(getnameinfo)(address, length, name, name_size, service, service_size, flags);

    lookup_end(&lookup);
    return result;
}

EXPORT struct hostent *gethostbyname(const char *host)
{
    struct lookup lookup;

    lookup_begin(&lookup, host, CALLER);

    struct hostent *result = NEXT(gethostbyname)(host);

    lookup_end(&lookup);
    return result;
}

EXPORT struct hostent *gethostbyname2(const char *host, int family)
{
    struct lookup lookup;

    lookup_begin(&lookup, host, CALLER);

    struct hostent *result = NEXT(gethostbyname2)(host, family);

    lookup_end(&lookup);
    return result;
}

EXPORT struct hostent *gethostbyaddr(const void *address, socklen_t length, int family)
{
    struct lookup lookup;

    lookup_begin(&lookup, NULL, CALLER);

    struct hostent *result = NEXT(gethostbyaddr)(address, length, family);

    lookup_end(&lookup);
    return result;
}

EXPORT int gethostbyname_r(const char *host, struct hostent *entry, char *buffer, size_t size,
                           struct hostent **found, int *error)
{
    struct lookup lookup;

    lookup_begin(&lookup, host, CALLER);

    int result = NEXT(gethostbyname_r)(host, entry, buffer, size, found, error);

    lookup_end(&lookup);
    return result;
}

EXPORT int gethostbyname2_r(const char *host, int family, struct hostent *entry, char *buffer,
                            size_t size, struct hostent **found, int *error)
{
    struct lookup lookup;

    lookup_begin(&lookup, host, CALLER);

    int result = NEXT(gethostbyname2_r)(host, family, entry, buffer, size, found, error);

    lookup_end(&lookup);
    return result;
}

EXPORT int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry,
                           char *buffer, size_t size, struct hostent **found, int *error)
{
    struct lookup lookup;

    lookup_begin(&lookup, NULL, CALLER);

    int result = NEXT(gethostbyaddr_r)(address, length, family, entry, buffer, size, found, error);

    lookup_end(&lookup);
    return result;
}
