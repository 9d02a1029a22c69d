#include "engine/server.h"

#include "agents/wire/machine.h"
#include "agents/wire/reach.h"
#include "base/clock.h"
#include "engine/switchboard.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <math.h>
#include <net/if.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    HELLO_LIMIT = 1024,       /* bytes that a stranger may send */
    BACKLOG_LIMIT = 16 << 20, /* bytes queued for an agent, past which it gets no more questions */
    ADDRESS_LIMIT = 16,
    STRANGER_LIMIT = 512, /* connections that have not said hello */
    ACCEPTED_AT_ONCE = 128,
};

static const double HELLO_PATIENCE = 10, EXIT_PATIENCE = 0.3, DEAF_SECONDS = 0.5;

struct connection {
    struct link link;
    bool admitted;
    size_t node;
    uint64_t serial; /* of the last order that it got */
    double opened;
};

struct server {
    struct evidence *evidence;
    int listeners[2];   /* on loopback, and on all addresses */
    bool admits_others; /* until then the second only keeps the port */
    char secret[33], *contact;
    struct bytes program;
    struct link standing; /* those orders and requests, as they go out */
    request_listener *hear;
    void *context;
    uint64_t serial;
    struct switchboard switchboard;
    bool aligns;
    double deaf_until; /* after it has run out of descriptors */
    VEC(struct connection *) connections;
    VEC(struct connection *) by_node; /* NULL once it is gone */
};

static void add_addresses(char **contact)
{
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    int count = 0;
    for (const struct ifaddrs *at = all; at && count < ADDRESS_LIMIT; at = at->ifa_next) {
        char text[INET_ADDRSTRLEN];
        if (at->ifa_addr && at->ifa_addr->sa_family == AF_INET && at->ifa_flags & IFF_RUNNING &&
            !(at->ifa_flags & IFF_LOOPBACK) &&
            inet_ntop(AF_INET, &((struct sockaddr_in *)at->ifa_addr)->sin_addr, text,
                      sizeof text)) {
            xappend(contact, ",%s", text);
            count++;
        }
    }
    freeifaddrs(all);
}

static struct link *link_to(void *context, size_t node)
{
    const struct server *server = context;
    struct connection *connection =
        node < server->by_node.count ? server->by_node.items[node] : NULL;
    return connection && connection->link.out.size < BACKLOG_LIMIT ? &connection->link : NULL;
}

/* The port is shared only once it is ours, so that no other search is given the same. */
static int open_listeners(int listeners[2], struct sockaddr_in *address)
{
    socklen_t size = sizeof *address;
    for (int i = 0; i < 2; i++)
        listeners[i] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bind(listeners[1], (struct sockaddr *)address, size) != 0 ||
        getsockname(listeners[1], (struct sockaddr *)address, &size) != 0)
        return -1;
    for (int i = 0; i < 2; i++)
        setsockopt(listeners[i], SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    address->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return bind(listeners[0], (struct sockaddr *)address, size) != 0
               ? -1
               : listen(listeners[0], SOMAXCONN);
}

void server_admit_other_nodes(struct server *server)
{
    server->admits_others = listen(server->listeners[1], SOMAXCONN) == 0;
}

struct server *server_create(const struct asl_program *program, struct evidence *evidence,
                             struct error *error)
{
    struct server *server = xcalloc(1, sizeof *server);
    server->evidence = evidence;
    server->standing.socket = -1;
    server->switchboard = (struct switchboard){evidence, link_to, .context = server};
    const char *align = getenv("SOUNDER_ALIGN_CLOCKS");
    server->aligns = !align || strcmp(align, "0") != 0;
    struct sockaddr_in address = {.sin_family = AF_INET};
    uint64_t random[3];
    if (open_listeners(server->listeners, &address) != 0 ||
        getrandom(random, sizeof random, 0) != sizeof random) {
        error_set(error, "cannot listen for the node agents: %s", strerror(errno));
        server_destroy(server);
        return NULL;
    }
    snprintf(server->secret, sizeof server->secret, "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    server->contact = xprintf("%" PRIx64 ",%s,%" PRIx64 ",%d", random[2], server->secret,
                              machine_key(), ntohs(address.sin_port));
    add_addresses(&server->contact);
    asl_encode(program, &server->program);
    return server;
}

/* An agent closes its end by exiting, so none is left when the search returns. */
static void dismiss_agents(struct server *server)
{
    VEC_EACH (connection, server->by_node)
        if (*connection)
            shutdown((*connection)->link.socket, SHUT_WR);
    double deadline = clock_now() + EXIT_PATIENCE;
    for (size_t node = 0; node < server->by_node.count; node++)
        while (server->by_node.items[node] && clock_now() < deadline)
            server_attend(server, -1, deadline);
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    dismiss_agents(server);
    VEC_EACH (connection, server->connections) {
        link_close(&(*connection)->link);
        free(*connection);
    }
    for (int i = 0; i < 2; i++)
        if (server->listeners[i] >= 0)
            close(server->listeners[i]);
    link_close(&server->standing);
    switchboard_free(&server->switchboard);
    VEC_FREE(server->connections);
    VEC_FREE(server->by_node);
    bytes_free(&server->program);
    free(server->contact);
    free(server);
}

const char *server_contact(const struct server *server)
{
    return server->contact;
}

void server_order(struct server *server, struct wire_order order)
{
    if (order.standing)
        wire_put_order(&server->standing, &order);
    else
        order.serial = ++server->serial;
    VEC_EACH (entry, server->by_node) {
        struct connection *connection = *entry;
        if (!connection)
            continue;
        wire_put_order(&connection->link, &order);
        link_flush(&connection->link);
        if (!order.standing)
            connection->serial = order.serial;
    }
}

void server_bound(struct server *server, double start, double stop)
{
    wire_put_bounds(&server->standing, &(struct wire_bounds){start, stop});
}

void server_manner(struct server *server, const struct wire_manner *manner)
{
    wire_put_manner(&server->standing, manner);
}

void server_follow(struct server *server, size_t node, uint64_t world, uint64_t rank)
{
    if (link_to(server, node))
        wire_put_follow(link_to(server, node), &(struct wire_follow){world, rank});
}

void server_request(struct server *server, long node, bool standing,
                    const struct wire_request *request)
{
    if (standing)
        wire_put_request(&server->standing, request);
    VEC_EACH (connection, server->by_node) {
        if (*connection && (node < 0 || (size_t)node == (*connection)->node)) {
            wire_put_request(&(*connection)->link, request);
            link_flush(&(*connection)->link);
        }
    }
}

void server_listen(struct server *server, request_listener *listener, void *context)
{
    server->hear = listener;
    server->context = context;
}

bool server_is_answered(const struct server *server)
{
    VEC_EACH (connection, server->by_node)
        if (*connection &&
            server->evidence->nodes.items[(*connection)->node].done.serial < (*connection)->serial)
            return false;
    return true;
}

/* The comparison takes the same time wherever the two differ. */
static bool knows_secret(const struct server *server, const char *offered)
{
    if (!offered || strlen(offered) != strlen(server->secret))
        return false;
    int difference = 0;
    for (size_t i = 0; offered[i]; i++)
        difference |= offered[i] ^ server->secret[i];
    return !difference;
}

static bool admit(struct server *server, struct connection *connection, struct reader frame)
{
    struct wire_hello hello;
    if (!wire_get_hello(frame, &hello) || hello.version != WIRE_VERSION ||
        !knows_secret(server, hello.secret))
        return false;
    connection->admitted = true;
    connection->node = evidence_add_node(server->evidence, hello.host);
    VEC_PUSH(server->by_node, connection);
    wire_put_welcome(&connection->link,
                     &(struct wire_welcome){connection->node, wire_blob(&server->program)});
    bytes_put(&connection->link.out, server->standing.out.data, server->standing.out.size);
    return true;
}

static bool take_request(struct server *server, const struct connection *connection,
                         const struct wire_request *request)
{
    if (!request->name || strcmp(request->name, REACH_REQUEST) != 0)
        return server->hear && server->hear(server->context, connection->node, request);
    server_admit_other_nodes(server);
    return true;
}

static bool take_record(struct server *server, struct connection *connection, enum wire_type type,
                        struct reader frame)
{
    struct wire_ping ping;
    struct wire_request request;
    if (!connection->admitted)
        return type == WIRE_TYPE_hello && admit(server, connection, frame);
    switch (type) {
    case WIRE_TYPE_ping:
        if (!wire_get_ping(frame, &ping))
            return false;
        wire_put_pong(&connection->link,
                      &(struct wire_pong){ping.sent, server->aligns ? clock_now() : ping.sent});
        link_flush(&connection->link);
        return true;
    case WIRE_TYPE_question:
        return switchboard_question(&server->switchboard, connection->node, frame);
    case WIRE_TYPE_request:
        return wire_get_request(frame, &request) && take_request(server, connection, &request);
    case WIRE_TYPE_answer:
        return switchboard_answer(&server->switchboard, frame);
    default:
        return evidence_take(server->evidence, connection->node, type, frame);
    }
}

static void hear(struct server *server, struct connection *connection)
{
    struct link *link = &connection->link;
    link_receive(link);
    enum wire_type type;
    struct reader frame;
    while (link_next(link, connection->admitted ? WIRE_LIMIT : HELLO_LIMIT, &type, &frame)) {
        if (!take_record(server, connection, type, frame)) {
            link->broken = true;
            break;
        }
    }
}

/* An agent says hello at once, so in a flood the strangers that have been silent longest go. */
static void drop_strangers(struct server *server, size_t kept)
{
    for (size_t i = server->connections.count, seen = 0; i-- > 0;) {
        struct connection *connection = server->connections.items[i];
        if (!connection->admitted && ++seen > kept) {
            hear(server, connection);
            connection->link.broken |= !connection->admitted;
        }
    }
}

static void accept_connections(struct server *server, int listener)
{
    int socket = 0;
    for (int i = 0; i < ACCEPTED_AT_ONCE &&
                    (socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;
         i++) {
        struct connection *connection = xcalloc(1, sizeof *connection);
        *connection = (struct connection){.link.socket = socket, .opened = clock_now()};
        link_tune(&connection->link);
        VEC_PUSH(server->connections, connection);
    }
    if (socket < 0 && (errno == EMFILE || errno == ENFILE))
        server->deaf_until = clock_now() + DEAF_SECONDS;
    drop_strangers(server, STRANGER_LIMIT);
}

static void flush_and_prune(struct server *server)
{
    size_t kept = 0;
    double now = clock_now();
    VEC_EACH (entry, server->connections) {
        struct connection *connection = *entry;
        link_flush(&connection->link);
        if (!connection->link.broken &&
            (connection->admitted || now < connection->opened + HELLO_PATIENCE)) {
            server->connections.items[kept++] = connection;
            continue;
        }
        if (connection->admitted) {
            server->evidence->nodes.items[connection->node].lost = true;
            server->by_node.items[connection->node] = NULL;
        }
        link_close(&connection->link);
        free(connection);
    }
    server->connections.count = kept;
}

bool server_attend(struct server *server, int other, double deadline)
{
    size_t count = server->connections.count;
    struct pollfd *polls = xcalloc(count + 3, sizeof *polls);
    for (size_t i = 0; i < count; i++) {
        const struct link *link = &server->connections.items[i]->link;
        polls[i] =
            (struct pollfd){link->socket, (short)(POLLIN | (link->out.size ? POLLOUT : 0)), 0};
    }
    bool deaf = clock_now() < server->deaf_until;
    deadline = deaf ? fmin(deadline, server->deaf_until) : deadline;
    polls[count] = (struct pollfd){deaf ? -1 : server->listeners[0], POLLIN, 0};
    polls[count + 1] =
        (struct pollfd){deaf || !server->admits_others ? -1 : server->listeners[1], POLLIN, 0};
    polls[count + 2] = (struct pollfd){.fd = other, .events = POLLIN};
    poll(polls, count + 3, (int)ceil(1e3 * fmax(deadline - clock_now(), 0)));
    for (size_t i = 0; i < count; i++)
        if (polls[i].revents & ~POLLOUT)
            hear(server, server->connections.items[i]);
    for (size_t i = count; i < count + 2; i++)
        if (polls[i].revents)
            accept_connections(server, polls[i].fd);
    flush_and_prune(server);
    bool readable = polls[count + 2].revents;
    free(polls);
    return readable;
}
