/* Asks a file system a question without depending on its answer. */
#pragma once

/* The errno that keeps us from making files in the folder; 0 if there is none, or if the answer
 * takes more than so many seconds. It leaves the caller no child and no signal. */
int writable_check(const char *folder, double patience);
