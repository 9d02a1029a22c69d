/* Searches that another command starts. */
#pragma once

#include "cli/options.h"

/* The seconds that the end of a search may wait for a database that is locked. */
#define DB_WAIT_VARIABLE "SOUNDER_DB_WAIT"

/* The words that start a search with our database and knowledge, up to its further options. They do
 * not end with NULL. Since the caller goes on with the stored runs, it lets them wait for the
 * database. */
name_list searcher_words(const struct options *options, struct arena *arena);
