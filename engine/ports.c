#include "engine/ports.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { ADDRESS_LIMIT = 16 }; /* of each family */

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static void set_option(int socket, int level, int option, int value)
{
    setsockopt(socket, level, option, &value, sizeof value);
}

/* The port is shared only once it is ours, so that no other search is given the same. With `reuse`,
 * the closed connections of an earlier search do not keep us from it. */
static int bind_both(int listeners[LISTENERS], int port, bool reuse)
{
    const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    union address address = {.six = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)}};
    int all = socket(AF_INET6, type, 0);
    if (all >= 0) {
        set_option(all, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    } else {
        all = socket(AF_INET, type, 0);
        address.any.sa_family = AF_INET; /* both families have the port in the same place */
    }
    listeners[ON_ALL_ADDRESSES] = all;
    listeners[ON_LOOPBACK] = socket(AF_INET, type, 0);
    set_option(all, SOL_SOCKET, SO_REUSEADDR, reuse);
    if (bind(all, &address.any, sizeof address) != 0 ||
        getsockname(all, &address.any, &(socklen_t){sizeof address}) != 0)
        return -1;
    for (int i = 0; i < LISTENERS; i++) {
        set_option(listeners[i], SOL_SOCKET, SO_REUSEPORT, 1);
        set_option(listeners[i], SOL_SOCKET, SO_REUSEADDR, port != 0);
    }
    address = (union address){.four = {.sin_family = AF_INET,
                                       .sin_port = address.four.sin_port,
                                       .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    if (bind(listeners[ON_LOOPBACK], &address.any, sizeof address.four) != 0 ||
        listen(listeners[ON_LOOPBACK], SOMAXCONN) != 0)
        return -1;
    return ntohs(address.four.sin_port);
}

/* Searches that start together begin at different ports. */
int ports_open(struct port_range range, int listeners[LISTENERS], struct error *error)
{
    int count = range.last - range.first + 1, reason = 0;
    for (int i = 0; i < (range.first ? 2 * count : 1); i++) {
        int port = bind_both(listeners, range.first + (getpid() + i) % count, i >= count);
        if (port >= 0)
            return port;
        reason = errno;
        for (int k = 0; k < LISTENERS; k++) {
            if (listeners[k] >= 0)
                close(listeners[k]);
            listeners[k] = -1;
        }
    }
    if (!range.first)
        return error_set(error, "cannot listen for the node agents: %s", strerror(reason));
    return error_set(error, "cannot listen for the node agents on any of --ports %d-%d: %s",
                     range.first, range.last, strerror(reason));
}

/* A link-local address means nothing without the other node's name for the interface. */
void ports_add_addresses(char **contact)
{
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    int counts[2] = {0};
    for (const struct ifaddrs *at = all; at; at = at->ifa_next) {
        const union address *address = (const union address *)at->ifa_addr;
        if (!address || !(at->ifa_flags & IFF_RUNNING) || at->ifa_flags & IFF_LOOPBACK)
            continue;
        int family = address->any.sa_family;
        bool six = family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->six.sin6_addr);
        char text[INET6_ADDRSTRLEN];
        if ((six || family == AF_INET) && counts[six]++ < ADDRESS_LIMIT &&
            inet_ntop(family, six ? (const void *)&address->six.sin6_addr : &address->four.sin_addr,
                      text, sizeof text))
            xappend(contact, ",%s", text);
    }
    freeifaddrs(all);
}
