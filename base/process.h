/* The surroundings of this process. */
#pragma once

/* The id of the batch job that it runs in, or NULL. */
const char *process_job(void);

/* Raises the limit on open files as far as it may. Children that start later inherit that. */
void process_allow_files(void);

/* Closes the descriptors from `first` on, which is at least 1. glibc has closefrom() only
 * from 2.34. */
void process_close_from(int first);

/* Closes all descriptors but that one, which may be -1. The standard ones go to /dev/null. */
void process_close_descriptors(int kept);

/* The file that execvp would run for this name, or NULL. The caller frees it. */
char *process_find_program(const char *name);
