#include "agents/node/connect.h"

#include "agents/wire/contact.h"
#include "agents/wire/machine.h"
#include "base/clock.h"
#include "base/vec.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>

static const double PATIENCE = 5;
/* Seconds that a busy engine may take to listen beyond loopback, once it has been asked to. */
static const double OPENING = 0.8;
enum { RETRY_MS = 50 };

static int start_connecting(const char *address, const char *port)
{
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(address, port, &hints, &found) != 0)
        return -1;
    int link = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (link >= 0 && connect(link, found->ai_addr, found->ai_addrlen) != 0 &&
        errno != EINPROGRESS) {
        close(link);
        link = -1;
    }
    freeaddrinfo(found);
    return link;
}

/* A network that drops packets never refuses, so all addresses are tried at once. */
static int first_to_answer(struct pollfd *tries, size_t count)
{
    int winner = -1;
    size_t left = count;
    for (double end = clock_now() + PATIENCE; winner < 0 && left && clock_now() < end;) {
        poll(tries, count, 100);
        for (size_t i = 0; i < count && winner < 0; i++) {
            if (tries[i].fd < 0 || !tries[i].revents)
                continue;
            if (tries[i].revents == POLLOUT)
                winner = tries[i].fd;
            else
                close(tries[i].fd);
            tries[i].fd = -1;
            left--;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (tries[i].fd >= 0)
            close(tries[i].fd);
    return winner;
}

static int try_all(const char *const *fields, size_t count)
{
    VEC(struct pollfd) tries = {0};
    for (size_t i = CONTACT_ADDRESS; i < count; i++) {
        int attempt = start_connecting(fields[i], fields[CONTACT_PORT]);
        if (attempt >= 0)
            VEC_PUSH(tries, (struct pollfd){.fd = attempt, .events = POLLOUT});
    }
    int winner = first_to_answer(tries.items, tries.count);
    VEC_FREE(tries);
    return winner;
}

void connect_to_engine(struct link *link, const char *contact)
{
    char *copy = xstrdup(contact), *rest = copy;
    VEC(const char *) fields = {0};
    while (rest)
        VEC_PUSH(fields, strsep(&rest, ","));
    *link = (struct link){.socket = -1};
    if (fields.count >= CONTACT_ADDRESS) {
        bool local = strtoull(fields.items[CONTACT_MACHINE], NULL, 16) == machine_key();
        if (local) {
            fields.count = CONTACT_ADDRESS;
            VEC_PUSH(fields, "127.0.0.1");
        }
        double end = local ? 0 : clock_now() + OPENING;
        while ((link->socket = try_all(fields.items, fields.count)) < 0 && clock_now() < end)
            poll(NULL, 0, RETRY_MS);
    }
    link->broken = link->socket < 0;
    if (!link->broken && fields.items) {
        link_tune(link);
        wire_put_hello(
            link, &(struct wire_hello){WIRE_VERSION, fields.items[CONTACT_SECRET], machine_name()});
    }
    VEC_FREE(fields);
    free(copy);
}
