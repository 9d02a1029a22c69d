#include "base/shell.h"

#include "base/vec.h"

#include <ctype.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

bool shell_is_plain(const char *word)
{
    return *word && !word[strspn(word, NAME_CHARACTERS "%+,-./:=@")];
}

bool shell_is_name(const char *name)
{
    return *name && !isdigit((unsigned char)*name) && !name[strspn(name, NAME_CHARACTERS)];
}

const char *shell_word(struct arena *arena, const char *word)
{
    if (shell_is_plain(word))
        return word;
    char *quoted = arena_alloc(arena, 4 * strlen(word) + 3), *end = quoted;
    *end++ = '\'';
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

const char *shell_command(struct arena *arena, const char *const *words)
{
    size_t size = 1;
    for (size_t i = 0; words[i]; i++)
        size += 4 * strlen(words[i]) + 3;
    char *command = arena_alloc(arena, size), *end = command;
    for (size_t i = 0; words[i]; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), shell_word(arena, words[i]));
    return command;
}
