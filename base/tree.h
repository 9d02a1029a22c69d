/* Folders with all that they hold. Links are never followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Whether the absolute path is the folder or lies below it. */
bool tree_contains(const char *folder, const char *path);

/* Calls `visit` for all below the folder, by name, and for a folder before what it holds unless
 * `visit` returns false for it. */
typedef bool tree_visitor(void *context, const char *path, const struct stat *status);
void tree_walk(const char *folder, tree_visitor *visit, void *context);

/* The sizes of its files together. */
int64_t tree_bytes(const char *folder);

/* Also where the owner has no permission left. It does not cross into other file systems. */
void tree_remove(const char *path);

/* Makes `to`, which must not exist, like `from`: a file with its content, a folder without. The
 * mode and times are kept, and the owner and extended attributes where we may. Sets errno. */
int tree_copy_entry(const char *from, const char *to);

/* Makes `to` a copy of the tree `from`. A file that is there with the same size and time is not
 * copied again, unless its status has changed at or after `doubted`. Sets errno. */
int tree_mirror(const char *from, const char *to, struct timespec doubted);

/* A time that is later than all changes of files so far, and no later than any to come. */
struct timespec tree_now(void);
bool tree_changed_since(const struct stat *status, struct timespec time);
