/* Accepts the connections that agents make through shared folders (agents/wire/file_link.h). A
 * thread does all that may wait for storage. It writes nothing until an agent has. */
#pragma once

#include <stddef.h>

/* Looks for the agents with that contact in those folders. NULL if it cannot. */
struct file_listener *file_listener_create(const char *contact, char *const *folders, size_t count);

/* Ends the connections, and gives the thread a moment to remove their files. */
void file_listener_destroy(struct file_listener *listener);

/* Becomes readable when there is a new connection. -1 without a listener. */
int file_listener_descriptor(const struct file_listener *listener);

/* The socket of a new connection, or -1. */
int file_listener_accept(const struct file_listener *listener);
