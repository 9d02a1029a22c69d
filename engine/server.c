#include "engine/server.h"

#include "agents/wire/contact.h"
#include "agents/wire/machine.h"
#include "agents/wire/reach.h"
#include "base/clock.h"
#include "engine/file_listener.h"
#include "engine/pools.h"
#include "engine/ports.h"
#include "engine/switchboard.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    HELLO_LIMIT = 1024,       /* bytes that a stranger may send */
    BACKLOG_LIMIT = 16 << 20, /* bytes queued for an agent, past which it gets no more questions */
    STRANGER_LIMIT = 512,     /* connections that have not said hello */
    ACCEPTED_AT_ONCE = 128,
};

static const double HELLO_PATIENCE = 10, EXIT_PATIENCE = 0.3, DEAF_SECONDS = 0.5;
/* Seconds by which a report through files may be late, once the agent's processes have ended. */
static const double FILE_PATIENCE = 0.8, FILE_CHECK = 0.1;

struct connection {
    struct link link;
    bool admitted;
    size_t node;
    uint64_t serial; /* of the last order that it got */
    double opened;
    bool by_files;
    double due; /* when its report on that order should be there */
};

struct server {
    struct evidence *evidence;
    int listeners[LISTENERS];
    bool admits_others;  /* until then the second only keeps the port */
    VEC(char *) folders; /* that other nodes may share */
    struct file_listener *files;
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

static struct link *link_to(void *context, size_t node)
{
    const struct server *server = context;
    struct connection *connection =
        node < server->by_node.count ? server->by_node.items[node] : NULL;
    return connection && connection->link.out.size < BACKLOG_LIMIT ? &connection->link : NULL;
}

/* Nothing here asks the file system. */
static void add_folder(struct server *server, const char *here, const char *path, size_t length)
{
    if (!path || (*path != '/' && !here))
        return;
    char *folder = *path == '/' ? xprintf("%.*s", (int)(length ? length : 1), path)
                                : xprintf("%s%s%.*s", here, length ? "/" : "", (int)length, path);
    VEC_EACH (known, server->folders) {
        if (strcmp(*known, folder) == 0) {
            free(folder);
            return;
        }
    }
    VEC_PUSH(server->folders, folder);
    xappend(&server->contact, ",");
    for (const unsigned char *c = (const unsigned char *)folder; *c; c++)
        xappend(&server->contact, isalnum(*c) || strchr("/._-", *c) ? "%c" : "%%%02x", *c);
}

static void add_folders(struct server *server, const char *db)
{
    char *here = getcwd(NULL, 0);
    const char *slash = db ? strrchr(db, '/') : NULL, *spool = getenv(SPOOL_VARIABLE);
    add_folder(server, here, db, slash ? (size_t)(slash - db) : 0);
    add_folder(server, here, "", 0);
    add_folder(server, here, spool, spool ? strlen(spool) : 0);
    free(here);
}

void server_admit_other_nodes(struct server *server)
{
    server->admits_others = listen(server->listeners[ON_ALL_ADDRESSES], SOMAXCONN) == 0;
    if (!server->files)
        server->files =
            file_listener_create(server->contact, server->folders.items, server->folders.count);
}

bool server_admits_other_nodes(const struct server *server)
{
    return server->admits_others;
}

struct server *server_create(const struct search_options *options, struct evidence *evidence,
                             struct error *error)
{
    struct server *server = xcalloc(1, sizeof *server);
    server->evidence = evidence;
    server->standing.socket = -1;
    server->switchboard = (struct switchboard){evidence, link_to, .context = server};
    const char *align = getenv("SOUNDER_ALIGN_CLOCKS");
    server->aligns = !align || strcmp(align, "0") != 0;
    uint64_t random[3];
    int port = ports_open(options->ports, server->listeners, error);
    if (port >= 0 && getrandom(random, sizeof random, 0) != sizeof random)
        port = error_set(error, "cannot make a secret for the node agents: %s", strerror(errno));
    if (port < 0) {
        server_destroy(server);
        return NULL;
    }
    snprintf(server->secret, sizeof server->secret, "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    server->contact = xprintf("%s%" PRIx64 ",%s,%" PRIx64 ",%d", options->watch ? WATCH_MARK : "",
                              random[2], server->secret, machine_key(), port);
    ports_add_addresses(&server->contact);
    add_folders(server, options->db);
    asl_encode(options->program, &server->program);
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
    file_listener_destroy(server->files);
    VEC_EACH (folder, server->folders)
        free(*folder);
    VEC_FREE(server->folders);
    for (int i = 0; i < LISTENERS; i++)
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
        if (order.standing)
            continue;
        connection->serial = order.serial;
        connection->due = clock_now() + order.seconds;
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

static void accept_files(struct server *server)
{
    for (int socket; (socket = file_listener_accept(server->files)) >= 0;) {
        struct connection *connection = xcalloc(1, sizeof *connection);
        *connection =
            (struct connection){.link.socket = socket, .opened = clock_now(), .by_files = true};
        VEC_PUSH(server->connections, connection);
    }
}

/* Files do not show that the end of a batch step has killed their agent. */
static bool has_left(const struct server *server, const struct connection *connection, double now)
{
    const struct evidence *evidence = server->evidence;
    if (!connection->by_files || !connection->admitted || now < connection->due + FILE_PATIENCE ||
        evidence->nodes.items[connection->node].done.serial >= connection->serial)
        return false;
    bool known = false, running = false;
    TABLE_EACH (const struct process, process, evidence->processes) {
        known |= process->node == connection->node;
        running |= process->node == connection->node && !process->facts.ended;
    }
    TABLE_EACH (const struct pool, pool, evidence->pools) {
        TABLE_EACH (const struct pool_part, part, pool->parts) {
            known |= part->node == connection->node;
            running |= part->node == connection->node && part->summary.running;
        }
    }
    return known && !running;
}

static void flush_and_prune(struct server *server)
{
    size_t kept = 0;
    double now = clock_now();
    VEC_EACH (entry, server->connections) {
        struct connection *connection = *entry;
        link_flush(&connection->link);
        if (!connection->link.broken && !has_left(server, connection, now) &&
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
    struct pollfd *polls = xcalloc(count + 4, sizeof *polls);
    for (size_t i = 0; i < count; i++) {
        const struct link *link = &server->connections.items[i]->link;
        polls[i] =
            (struct pollfd){link->socket, (short)(POLLIN | (link->out.size ? POLLOUT : 0)), 0};
        if (server->connections.items[i]->by_files)
            deadline = fmin(deadline, clock_now() + FILE_CHECK);
    }
    bool deaf = clock_now() < server->deaf_until;
    deadline = deaf ? fmin(deadline, server->deaf_until) : deadline;
    polls[count] = (struct pollfd){deaf ? -1 : server->listeners[ON_LOOPBACK], POLLIN, 0};
    polls[count + 1] = (struct pollfd){
        deaf || !server->admits_others ? -1 : server->listeners[ON_ALL_ADDRESSES], POLLIN, 0};
    polls[count + 2] = (struct pollfd){.fd = other, .events = POLLIN};
    polls[count + 3] = (struct pollfd){file_listener_descriptor(server->files), POLLIN, 0};
    poll(polls, count + 4, (int)ceil(1e3 * fmax(deadline - clock_now(), 0)));
    for (size_t i = 0; i < count; i++)
        if (polls[i].revents & ~POLLOUT)
            hear(server, server->connections.items[i]);
    for (size_t i = count; i < count + 2; i++)
        if (polls[i].revents)
            accept_connections(server, polls[i].fd);
    if (polls[count + 3].revents)
        accept_files(server);
    flush_and_prune(server);
    bool readable = polls[count + 2].revents;
    free(polls);
    return readable;
}
