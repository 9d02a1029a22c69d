/* The engine's TCP port, and the addresses under which other nodes may find it. */
#pragma once

#include "base/error.h"
#include "base/values.h"

enum { ON_LOOPBACK, ON_ALL_ADDRESSES, LISTENERS };

/* Binds two sockets to one free port of the range, or to any if that is zeroed. The first listens
 * on loopback. The second, for IPv4 and IPv6, only keeps the port until the caller makes it listen.
 * Returns the port, or -1 with both sockets -1. */
int ports_open(struct port_range range, int listeners[LISTENERS], struct error *error);

/* Appends this machine's addresses, each after a comma. */
void ports_add_addresses(char **contact);
