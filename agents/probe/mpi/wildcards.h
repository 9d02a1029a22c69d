/* MPI gives a channel's messages to receives in the order of their posting, so that is the order of
 * their numbers. A receive with a wildcard, or one posted behind such a receive, learns its number
 * only once it has a message. Until then it is open. The caller holds the rank's lock. */
#pragma once

#include "agents/probe/mpi/comms.h"

struct open_receive {
    struct open_receive *earlier, *later;
    MPI_Request handle;
    int source, tag; /* as posted, or once `arrived` those of its message */
    bool open, arrived, numbered;
    uint32_t number;
};

/* How many are open in all communicators. */
extern PRIVATE size_t open_receives;

/* Whether a receive with that source and tag must be left open. */
bool receive_is_open(const struct comm *comm, int source, int tag);

void receive_open(struct comm *comm, struct open_receive *receive, MPI_Request handle, int source,
                  int tag);
void receive_close(struct comm *comm, struct open_receive *receive);

/* Notes its message, unless it was cancelled. Its handle is not used after this. */
void receive_arrived(struct comm *comm, struct open_receive *receive, const MPI_Status *status);

/* Numbers and closes a receive that has arrived, after those that came before it. */
void receive_number(struct comm *comm, struct open_receive *receive);

/* A message has gone to a receive behind all open ones, so those that it would have suited have
 * messages already. Numbers them. */
void receives_settle(struct comm *comm, int source, int tag);
