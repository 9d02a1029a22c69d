#include "base/shell.h"

#include "base/vec.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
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

const char *shell_quote(struct arena *arena, const char *word)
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

/* The bytes of the first character, or 0 if it is a control character or not UTF-8. */
static size_t printable_size(const char *text)
{
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    json_t *valid = json_stringn(text, strnlen(text, size));
    bool printable = valid && !(first == 0xc2 && (unsigned char)text[1] < 0xa0);
    json_decref(valid);
    return printable ? size : 0;
}

static bool is_printable(const char *text)
{
    for (size_t size; *text && (size = printable_size(text));)
        text += size;
    return !*text;
}

/* Not every sh knows $'...'. A substitution drops its last line breaks, so those come from IFS. */
const char *shell_word(struct arena *arena, const char *word)
{
    if (is_printable(word))
        return shell_quote(arena, word);
    size_t length = strlen(word), body = length;
    while (body && word[body - 1] == '\n')
        body--;
    char *quoted = arena_alloc(arena, 9 * length + 16), *end = stpcpy(quoted, "\"$(printf '");
    for (size_t at = 0, size; at < body; at += size ? size : 1) {
        char c = word[at];
        size = strchr("'\\%", c) || (c == '-' && !at) ? 0 : printable_size(word + at);
        if (size)
            end = mempcpy(end, word + at, size);
        else if (c == '\n' || c == '\t')
            end = stpcpy(end, c == '\n' ? "\\n" : "\\t");
        else
            end += snprintf(end, sizeof "\\377", "\\%03o", (unsigned char)c);
    }
    end = stpcpy(end, "')");
    for (; body < length; body++)
        end = stpcpy(end, "${IFS#??}");
    *end = '"';
    return quoted;
}

const char *shell_command(struct arena *arena, const char *const *words)
{
    VEC(const char *) quoted = {0};
    size_t size = 1;
    for (size_t i = 0; words[i]; i++) {
        VEC_PUSH(quoted, shell_word(arena, words[i]));
        size += strlen(quoted.items[i]) + 1;
    }
    char *command = arena_alloc(arena, size), *end = command;
    VEC_EACH (word, quoted)
        end = stpcpy(stpcpy(end, word > quoted.items ? " " : ""), *word);
    VEC_FREE(quoted);
    return command;
}
