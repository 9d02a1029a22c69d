/* How probes find their agent and agents their engine. The contact holds, apart by commas: the
 * run's name, its secret, the engine's machine, its port, that machine's addresses, and the
 * absolute paths of folders that may be shared, with %XX for special characters. Where agents write
 * spool files instead, it holds the run's name and the folder's absolute path. */
#pragma once

#include "base/hash.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* Open MPI passes variables with this prefix on to the ranks on other nodes. */
#define CONTACT_VARIABLE "OMPI_SOUNDER_CONTACT"

#define SPOOL_VARIABLE "SOUNDER_SPOOL"
#define DISABLE_VARIABLE "SOUNDER_DISABLE"
/* The name of a run that is only watched starts with this; the others are hexadecimal. */
#define WATCH_MARK "w"

enum contact_field { CONTACT_RUN, CONTACT_SECRET, CONTACT_MACHINE, CONTACT_PORT, CONTACT_ADDRESS };

/* The agent gets its listening socket as this descriptor. */
enum { AGENT_LISTENER = 3 };
enum { CONTACT_SIZE = PATH_MAX + 64 };

/* The folder, or NULL if there is an engine. */
static inline const char *contact_spool(const char *contact)
{
    const char *comma = strchr(contact, ',');
    return comma && comma[1] == '/' ? comma + 1 : NULL;
}

static inline bool contact_opts_out(const char *value)
{
    return value && *value && strcmp(value, "0") != 0;
}

/* The same for all processes of one start of a Slurm job; 0 outside one. */
static inline uint64_t contact_job_key(void)
{
    const char *job = getenv("SLURM_JOB_ID");
    return job && *job ? hash_text(hash_text(hash_text(0, job), getenv("SLURM_CLUSTER_NAME")),
                                   getenv("SLURM_RESTART_COUNT"))
                       : 0;
}

/* Makes the contact of a job that writes to that folder. */
static inline bool contact_for_spool(const char *folder, char *contact, size_t size)
{
    uint64_t run = contact_job_key();
    char here[PATH_MAX] = "";
    return (run || syscall(SYS_getrandom, &run, sizeof run, GRND_NONBLOCK) == sizeof run) &&
           (*folder == '/' || getcwd(here, sizeof here)) &&
           (size_t)snprintf(contact, size, WATCH_MARK "%" PRIx64 ",%s%s%s", run, here,
                            *here ? "/" : "", folder) < size;
}

/* Turns each %XX of a folder's path back into its character. */
static inline void contact_unescape(char *path)
{
    for (const char *from = path; (*path = *from); path++, from++) {
        if (*from == '%' && from[1] && from[2]) {
            *path = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
    }
}

/* The agent's socket on this node. It is abstract, so it leaves no file, and anyone can see its
 * name, so that holds no secret. Several of Slurm's nodes may be one machine. An agent serves one
 * of Slurm's steps, whose end may kill it. */
static inline socklen_t contact_agent_address(const char *contact, const char *node,
                                              const char *step, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t run = strcspn(contact, ",");
    uint64_t part = hash_text(hash_text(0, node), step);
    if (*step || contact_spool(contact))
        part += contact_job_key();
    if (contact_spool(contact))
        part = hash_text(part, contact);
    int length =
        snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "sounder.%u.%.*s.%" PRIx64,
                 (unsigned)geteuid(), (int)(run < 64 ? run : 64), contact, part);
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
