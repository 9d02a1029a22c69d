/* The engine's end of the agents' connections: it admits them, gives them orders, passes their
 * questions on, and puts all else into the evidence. */
#pragma once

#include "engine/evidence.h"
#include "engine/search.h"

/* Listens on a free port of loopback. Both arguments must outlive it. */
struct server *server_create(const struct search_options *options, struct evidence *evidence,
                             struct error *error);
/* The agents end when their connections do. */
void server_destroy(struct server *server);

/* Listens on all addresses, and in the folders that may be shared, from now on. An agent may ask
 * for that, too. */
void server_admit_other_nodes(struct server *server);
bool server_admits_other_nodes(const struct server *server);

/* What the agents need to connect, as agents/wire/contact.h describes it. */
const char *server_contact(const struct server *server);

/* Sends an order to all agents; a standing one also to those that come later. */
void server_order(struct server *server, struct wire_order order);

/* Tells the agents, none of which may have connected yet, between which moments to count. */
void server_bound(struct server *server, double start, double stop);

/* Likewise, how to measure and report. */
void server_manner(struct server *server, const struct wire_manner *manner);

/* Has a rank of a pool reported singly. */
void server_follow(struct server *server, size_t node, uint64_t world, uint64_t rank);

/* Sends a request to one node, or with a negative one to all. */
void server_request(struct server *server, long node, bool standing,
                    const struct wire_request *request);

/* Names who gets the agents' requests. The listener returns false for a malformed one. */
typedef bool request_listener(void *context, size_t node, const struct wire_request *request);
void server_listen(struct server *server, request_listener *listener, void *context);

/* Whether every agent that got the last order has reported on it. */
bool server_is_answered(const struct server *server);

/* Waits for the agents until `deadline`, but returns as soon as something has happened. Returns
 * true if the descriptor `other` is readable; it may be -1. */
bool server_attend(struct server *server, int other, double deadline);
