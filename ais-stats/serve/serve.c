/* ais-stats --serve: an HTTP endpoint for Prometheus. */
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

#include <ais-stats/exporter.h>

#include "clock.h"
#include "complain.h"
#include "follow.h"
#include "modes.h"
#include "values.h"

enum {
    POLL_MS = 100,
    REQUEST_SECONDS = 30,
    MAX_HEADER_BYTES = 16384,
    MAX_PORT = 65535,
};

/* Ended processes are counted even while nobody scrapes, so that they take no memory. */
#define MOST_BETWEEN_UPDATES_NS (30 * SECOND_NS)

struct server {
    struct event_base *events;
    struct ais_target *target;
    struct ais_exporter *exporter;
    uint64_t updated_ns;
};

static enum ais_status update(struct server *server)
{
    server->updated_ns = ais_monotonic_ns();
    return ais_exporter_update(server->exporter, server->target);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct server *server = context;

    (void)fd, (void)what;
    ais_target_poll(server->target);
    if (ais_monotonic_ns() - server->updated_ns > MOST_BETWEEN_UPDATES_NS)
        succeeded(update(server));
}

static void on_stop(evutil_socket_t signal, short what, void *events)
{
    (void)signal, (void)what;
    event_base_loopbreak(events);
}

static void reply(struct evhttp_request *request, const char *type)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);

    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, evbuffer_get_length(body));
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_metrics(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    int fd = succeeded(update(server)) ? memfd_create("metrics", MFD_CLOEXEC) : -1;

    /* The buffer takes over the descriptor. */
    if (fd >= 0 && succeeded(ais_exporter_write(server->exporter, fd)) &&
        evbuffer_add_file(evhttp_request_get_output_buffer(request), fd, 0, -1) == 0) {
        reply(request, "text/plain; version=0.0.4; charset=utf-8");
        return;
    }
    if (fd >= 0)
        close(fd);
    evhttp_send_error(request, HTTP_INTERNAL, NULL);
}

static void on_index(struct evhttp_request *request, void *context)
{
    (void)context;
    evbuffer_add_printf(evhttp_request_get_output_buffer(request),
                        "ais-stats: the metrics are at /metrics\n");
    reply(request, "text/plain");
}

/* PORT, ADDR:PORT or [IPV6]:PORT. The caller frees the result; NULL after a complaint. */
static struct addrinfo *resolve(const char *text)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    char host[NI_MAXHOST] = "127.0.0.1";
    unsigned number;

    if (!parse_number(port, &number) || number > MAX_PORT) {
        complain("--serve needs [ADDR:]PORT, such as 9464 or 0.0.0.0:9464, not '%s'", text);
        return NULL;
    }
    if (colon && colon > text) {
        int brackets = text[0] == '[' && colon[-1] == ']';
        snprintf(host, sizeof(host), "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    }
    int error = getaddrinfo(host, port, &hints, &found);
    if (error)
        complain("cannot listen on %s: %s; give an address of this machine", host,
                 gai_strerror(error));
    return error ? NULL : found;
}

/* The port may have been 0, for any. */
static void announce(struct evconnlistener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof(address);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool six = address.ss_family == AF_INET6;
    printf("Serving http://%s%s%s:%s/metrics\n", six ? "[" : "", host, six ? "]" : "", port);
    fflush(stdout);
}

static struct evconnlistener *listen_on(struct event_base *events, const char *text)
{
    struct addrinfo *address = resolve(text);

    if (!address)
        return NULL;
    struct evconnlistener *listener = evconnlistener_new_bind(
        events, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1,
        address->ai_addr, (int)address->ai_addrlen);
    if (!listener)
        complain("cannot listen on %s: %s; choose another address or port", text, strerror(errno));
    freeaddrinfo(address);
    return listener;
}

static bool run(struct server *server, struct evhttp *http, const char *address)
{
    struct evconnlistener *listener = listen_on(server->events, address);
    struct event *events[] = {
        event_new(server->events, -1, EV_PERSIST, on_timer, server),
        evsignal_new(server->events, SIGINT, on_stop, server->events),
        evsignal_new(server->events, SIGTERM, on_stop, server->events),
    };
    bool ready = listener &&
                 ((evhttp_bind_listener(http, listener) && events[0] && events[1] && events[2]) ||
                  complain("out of memory"));

    if (ready) {
        evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
        evhttp_set_timeout(http, REQUEST_SECONDS);
        evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
        evhttp_set_max_body_size(http, 0);
        evhttp_set_cb(http, "/metrics", on_metrics, server);
        evhttp_set_cb(http, "/", on_index, NULL);
        event_add(events[0], &(struct timeval){.tv_usec = POLL_MS * 1000L});
        event_add(events[1], NULL);
        event_add(events[2], NULL);
        ais_target_poll(server->target);
        announce(listener);
        event_base_dispatch(server->events);
    }
    for (size_t i = 0; i < sizeof(events) / sizeof(void *); i++)
        if (events[i])
            event_free(events[i]);
    return ready;
}

int serve_metrics(const struct options *options)
{
    struct ais_target_options target_options = options_for_target(options);
    struct server server = {event_base_new(), .updated_ns = ais_monotonic_ns()};
    struct evhttp *http = server.events ? evhttp_new(server.events) : NULL;

    signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    target_options.no_stacks = true;
    bool served = (http || complain("out of memory")) &&
                  succeeded(ais_exporter_open(&server.exporter)) &&
                  succeeded(ais_target_attach_all(&target_options, &server.target)) &&
                  run(&server, http, options->address);
    ais_target_close(server.target);
    ais_exporter_close(server.exporter);
    if (http)
        evhttp_free(http);
    if (server.events)
        event_base_free(server.events);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
