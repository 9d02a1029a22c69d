/* Within db/: who may use a database and the files beside it. */
#pragma once

/* Makes an empty database file, unless there is one. It is for its owner alone, unless the folder
 * is plainly a group's: that group may write to it, and it either hands its group on, or is closed
 * to others and belongs to another group than the user's own. Returns 0 or an errno. */
int sharing_create(const char *path);

/* Gives an open file or folder the group and the rights of the database. */
void sharing_copy(int file, const char *database);

/* Makes a folder with those, unless there is one. */
void sharing_make_folder(const char *folder, const char *database);
