/* Searches that another command starts. */
#pragma once

#include "cli/options.h"

/* The words that start a search with our database and knowledge, up to its further options. They do
 * not end with NULL. */
name_list searcher_words(const struct options *options, struct arena *arena);
