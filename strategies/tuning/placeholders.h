/* Puts a setting's values in place of {name}. A value is always text, and one word unless it is a
 * list. ${name} is the shell's, and braces around anything but a parameter stay as they are. */
#pragma once

#include "strategies/tuning/space.h"

typedef VEC(const char *) word_list;

/* Of the name that the text starts with. */
size_t placeholder_name_length(const char *text);

/* The text may be NULL. */
bool placeholder_occurs(const char *text, const char *name);

/* Fails if the text has a placeholder that looks like a misspelt parameter. */
int placeholders_check(const struct space *space, const char *text, struct error *error);

/* A script for the shell. */
const char *placeholders_in_script(const struct space *space, const struct setting *setting,
                                   const char *script, struct arena *arena);

/* Appends the words of a command. One that is only the placeholder of an empty value is dropped. */
void placeholders_in_command(const struct space *space, const struct setting *setting,
                             const char *const *command, word_list *words, struct arena *arena);
