/* A connection through a shared folder, for an agent that cannot reach its engine over the network.
 * Each direction is a file of chunks, as in spool.h, to which one side appends. Every access opens
 * its file anew, because NFS shows a writer's data only to those who open the file after it has
 * been closed. The connection ends when a file is removed.
 *
 * All of these may wait for the file system, so they are for a thread of their own. */
#pragma once

#include "agents/wire/wire.h"

#include <sys/types.h>

#define TO_ENGINE ".up"
#define TO_AGENT ".down"

struct file_link {
    struct link link; /* to the socket that stands for the connection in this process */
    char *inbox, *outbox;
    off_t taken, freed; /* of the inbox */
    double heard, spoke;
    double active; /* when data last went either way */
};

/* The path of a run's folder of connections within a shared one. The caller frees it. */
char *file_link_folder(const char *shared, const char *contact);

/* Opens that folder, or returns -1 if it is missing or if others can write to it. */
int file_link_open_folder(const char *folder);

/* `stem` is the path of both files without their suffixes. Returns the other end of the socket, or
 * -1. It must be closed either way. */
int file_link_start(struct file_link *link, const char *stem, bool engine);

/* Passes on what has come from either side. Returns false once the connection has ended. */
bool file_link_pump(struct file_link *link);

/* The seconds until it should be pumped again. They are few just after it has carried something. */
double file_link_pause(const struct file_link *link);

/* Removes both files. */
void file_link_close(struct file_link *link);
