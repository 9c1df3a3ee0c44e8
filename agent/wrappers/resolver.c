/* Looking up hosts by name or address, which libc does out of sight of the other wrappers. */
#include <netdb.h>

#include "calls/wait.h"
#include "platform/next.h"
#include "platform/text.h"

static void lookup_begin(struct io_call *call, const char *host, uintptr_t caller)
{
    char name[128];
    struct text text = text_in(name, sizeof(name));

    text_add(&text, "lookup of ");
    text_add(&text, host ? host : "an address");
    wait_begin(call, RPROF_TIME_PEER, wait_object((struct object){RPROF_OBJECT_NAMED, name}),
               caller);
}

EXPORT int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    struct io_call call;

    lookup_begin(&call, host, CALLER);

    int result = NEXT(getaddrinfo)(host, service, hints, found);

    wait_end(&call);
    return result;
}

EXPORT int getnameinfo(const struct sockaddr *address, socklen_t length, char *name,
                       socklen_t name_size, char *service, socklen_t service_size, int flags)
{
    struct io_call call;

    lookup_begin(&call, NULL, CALLER);

    int result = NEXT(getnameinfo)(address, length, name, name_size, service, service_size, flags);

    wait_end(&call);
    return result;
}

EXPORT struct hostent *gethostbyname(const char *host)
{
    struct io_call call;

    lookup_begin(&call, host, CALLER);

    struct hostent *result = NEXT(gethostbyname)(host);

    wait_end(&call);
    return result;
}

EXPORT struct hostent *gethostbyname2(const char *host, int family)
{
    struct io_call call;

    lookup_begin(&call, host, CALLER);

    struct hostent *result = NEXT(gethostbyname2)(host, family);

    wait_end(&call);
    return result;
}

EXPORT struct hostent *gethostbyaddr(const void *address, socklen_t length, int family)
{
    struct io_call call;

    lookup_begin(&call, NULL, CALLER);

    struct hostent *result = NEXT(gethostbyaddr)(address, length, family);

    wait_end(&call);
    return result;
}

EXPORT int gethostbyname_r(const char *host, struct hostent *entry, char *buffer, size_t size,
                           struct hostent **found, int *error)
{
    struct io_call call;

    lookup_begin(&call, host, CALLER);

    int result = NEXT(gethostbyname_r)(host, entry, buffer, size, found, error);

    wait_end(&call);
    return result;
}

EXPORT int gethostbyname2_r(const char *host, int family, struct hostent *entry, char *buffer,
                            size_t size, struct hostent **found, int *error)
{
    struct io_call call;

    lookup_begin(&call, host, CALLER);

    int result = NEXT(gethostbyname2_r)(host, family, entry, buffer, size, found, error);

    wait_end(&call);
    return result;
}

EXPORT int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry,
                           char *buffer, size_t size, struct hostent **found, int *error)
{
    struct io_call call;

    lookup_begin(&call, NULL, CALLER);

    int result = NEXT(gethostbyaddr_r)(address, length, family, entry, buffer, size, found, error);

    wait_end(&call);
    return result;
}
