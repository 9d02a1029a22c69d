/* Within db/: where file locks cannot be trusted, the users of a database take turns. The turn is a
 * symbolic link in the folder DATABASE-turns, which network file systems make atomically too. Once
 * that folder exists, everybody uses it. */
#pragma once

#include <stdbool.h>

struct turns {
    char *folder;  /* NULL where locks work */
    bool lockless; /* they give errors, so SQLite must not ask for them */
    char *token;   /* while the turn is ours */
    double renewed;
};

/* Finds out whether the file, which must exist, needs them. */
void turns_open(struct turns *turns, const char *path);
void turns_close(struct turns *turns);

/* Waits so long for any one other user; an impatient caller waits so long in all. Returns 0 or an
 * errno, which is EBUSY if the wait was in vain. */
int turns_take(struct turns *turns, double patience);
void turns_give(struct turns *turns);

/* Shows the others that we are alive. False if we were stopped for so long that one of them has
 * taken the turn; `surely` looks even if it has just been renewed. */
bool turns_renew(struct turns *turns, bool surely);
