#include "strategies/tuning/placeholders.h"

#include "asl/suggest.h"
#include "base/shell.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

size_t placeholder_name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (length && text[length] == '-'))
        length++;
    return length;
}

/* The length of the name in braces at `at`, or 0. */
static size_t name_at(const char *text, const char *at)
{
    if (*at != '{' || (at > text && at[-1] == '$'))
        return 0;
    size_t length = placeholder_name_length(at + 1);
    return at[length + 1] == '}' ? length : 0;
}

static int parameter_at(const struct space *space, const char *text, const char *at)
{
    size_t length = name_at(text, at);
    return length ? space_find(space, at + 1, length) : -1;
}

bool placeholder_occurs(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; at && (at = strchr(at, '{')); at++)
        if (name_at(text, at) == length && strncmp(at + 1, name, length) == 0)
            return true;
    return false;
}

int placeholders_check(const struct space *space, const char *text, struct error *error)
{
    int result = 0;
    for (const char *at = text; result == 0 && (at = strchr(at, '{')); at++) {
        size_t length = name_at(text, at);
        if (!length || isdigit((unsigned char)at[1]) || parameter_at(space, text, at) >= 0)
            continue;
        char *name = xprintf("%.*s", (int)length, at + 1);
        struct suggestion suggestion = {.wrong = name};
        VEC_EACH (parameter, space->parameters)
            asl_consider(&suggestion, parameter->name);
        if (suggestion.best)
            result =
                error_set(error, "{%s} is no parameter; did you mean {%s}?", name, suggestion.best);
        free(name);
    }
    return result;
}

/* Follows a script's quoting. A value that is not plain goes through a variable, so that even a
 * misjudged context cannot make code of it. */
struct scanner {
    VEC(char)
    contexts; /* the open ones: ' " ( ` #, or < and [ for a here-document that is and is not
                 expanded */
    const char *closing; /* the line that ends the here-document; set from its << on */
    bool literal;        /* that word was quoted */
    char *definitions;
    int variables;
    struct arena *arena;
};

static char context_of(const struct scanner *scanner)
{
    if (!scanner->contexts.count)
        return '\0';
    return scanner->contexts.items[scanner->contexts.count - 1];
}

static void note_here_document(struct scanner *scanner, const char *word)
{
    word += strspn(word, "- \t");
    scanner->literal = *word && strchr("'\"\\", *word);
    word += scanner->literal;
    int length = (int)placeholder_name_length(word);
    if (length && !isdigit((unsigned char)*word))
        scanner->closing = arena_printf(scanner->arena, "%.*s", length, word);
}

static bool closes_here_document(const struct scanner *scanner, const char *line)
{
    line += strspn(line, "\t");
    size_t length = strcspn(line, "\n");
    return scanner->closing && !strncmp(line, scanner->closing, length) &&
           !scanner->closing[length];
}

/* Returns how many characters it has passed. */
static size_t scan(struct scanner *scanner, const char *text, const char *at)
{
    char context = context_of(scanner), c = *at;
    bool document = context == '<' || context == '[', code = !document && context != '"';
    if (context == '\'' || (context == '#' && c != '\n')) {
        scanner->contexts.count -= context == '\'' && c == '\'';
    } else if (c == '\n') {
        scanner->contexts.count -= context == '#';
        if (code && scanner->closing)
            VEC_PUSH(scanner->contexts, scanner->literal ? '[' : '<');
        if (context != '"' && closes_here_document(scanner, at + 1)) {
            scanner->contexts.count--;
            scanner->closing = NULL;
        }
    } else if (context == '[') {
        return 1;
    } else if (c == '\\') {
        return at[1] ? 2 : 1;
    } else if ((c == context && (c == '"' || c == '`')) || (c == ')' && context == '(')) {
        scanner->contexts.count--;
    } else if (c == '`' || (c == '(' && at > text && at[-1] == '$') ||
               (code && strchr("'\"(", c)) ||
               (code && c == '#' && (at == text || isspace((unsigned char)at[-1])))) {
        VEC_PUSH(scanner->contexts, c);
    } else if (code && c == '<' && at[1] == '<') {
        note_here_document(scanner, at + 2);
        return 2;
    }
    return 1;
}

static void write_word(FILE *out, struct scanner *scanner, const char *word)
{
    char context = context_of(scanner);
    if (!*word || shell_is_plain(word) || context == '[') {
        fputs(word, out);
        return;
    }
    int variable = ++scanner->variables;
    xappend(&scanner->definitions, "sounder_%d=%s; ", variable, shell_quote(scanner->arena, word));
    fprintf(out,
            context == '\''                    ? "'\"${sounder_%d}\"'"
            : context == '"' || context == '<' ? "${sounder_%d}"
                                               : "\"${sounder_%d}\"",
            variable);
}

/* Without a scanner, the text is one word that no shell reads. */
static const char *substitute(const struct space *space, const struct setting *setting,
                              const char *text, struct scanner *scanner, struct arena *arena)
{
    char *buffer = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&buffer, &size);
    if (!out)
        abort();
    for (const char *at = text; *at;) {
        int parameter = parameter_at(space, text, at);
        if (parameter < 0) {
            at += fwrite(at, 1, scanner ? scan(scanner, text, at) : 1, out);
            continue;
        }
        const struct value *value = space_chosen(space, setting, (size_t)parameter);
        const char *const *words =
            value->words ? value->words : (const char *const[]){value->text, NULL};
        for (size_t i = 0; words[i]; i++) {
            fputs(i ? " " : "", out);
            scanner ? write_word(out, scanner, words[i]) : (void)fputs(words[i], out);
        }
        at += name_at(text, at) + 2;
    }
    fclose(out);
    const char *result = arena_printf(
        arena, "%s%s", scanner && scanner->definitions ? scanner->definitions : "", buffer);
    free(buffer);
    return result;
}

const char *placeholders_in_script(const struct space *space, const struct setting *setting,
                                   const char *script, struct arena *arena)
{
    struct scanner scanner = {.arena = arena};
    const char *result = substitute(space, setting, script, &scanner, arena);
    VEC_FREE(scanner.contexts);
    free(scanner.definitions);
    return result;
}

/* Whether the word is what follows `sh -c`, `bash -e -lc` and the like. */
static bool is_script(const char *const *command, size_t index)
{
    static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh"};
    const char *option = index ? command[index - 1] : "";
    if (option[0] != '-' || option[1] == '-' || !strchr(option, 'c'))
        return false;
    for (size_t i = 0; i < index; i++)
        for (size_t k = 0; k < COUNT_OF(shells); k++)
            if (strcmp(basename(command[i]), shells[k]) == 0)
                return command[i + 1][0] == '-';
    return false;
}

void placeholders_in_command(const struct space *space, const struct setting *setting,
                             const char *const *command, word_list *words, struct arena *arena)
{
    for (size_t i = 0; command[i]; i++) {
        const char *word = command[i];
        int parameter = parameter_at(space, word, word);
        if (is_script(command, i)) {
            VEC_PUSH(*words, placeholders_in_script(space, setting, word, arena));
        } else if (parameter < 0 || word[name_at(word, word) + 2]) {
            VEC_PUSH(*words, substitute(space, setting, word, NULL, arena));
        } else {
            const struct value *value = space_chosen(space, setting, (size_t)parameter);
            for (size_t k = 0; value->words && value->words[k]; k++)
                VEC_PUSH(*words, value->words[k]);
            if (!value->words && value->text && *value->text)
                VEC_PUSH(*words, value->text);
        }
    }
}
