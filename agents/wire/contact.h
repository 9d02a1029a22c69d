/* How probes find their agent and agents their engine. The contact holds, apart by commas: the
 * run's name, its secret, the engine's machine, its port, and that machine's addresses. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Open MPI passes variables with this prefix on to the ranks on other nodes. */
#define CONTACT_VARIABLE "OMPI_SOUNDER_CONTACT"

enum contact_field { CONTACT_RUN, CONTACT_SECRET, CONTACT_MACHINE, CONTACT_PORT, CONTACT_ADDRESS };

/* The agent gets its listening socket as this descriptor. */
enum { AGENT_LISTENER = 3 };

/* The agent's socket on this node. It is abstract, so it leaves no file, and anyone can see its
 * name, so that holds no secret. */
static inline socklen_t contact_agent_address(const char *contact, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t run = strcspn(contact, ",");
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "sounder.%u.%.*s",
                          (unsigned)geteuid(), (int)(run < 64 ? run : 64), contact);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

/* The process at the other end of a local socket, or -1 if it is not this user's. */
static inline int contact_peer(int socket)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()
               ? peer.pid
               : -1;
}
