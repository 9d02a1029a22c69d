#include "agents/wire/demangle.h"

#include "base/alloc.h"

#include <ctype.h>
#include <string.h>

/* Of the Itanium C++ ABI; <cxxabi.h> is not C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The end of the bracketed group that `text` starts with. Within round brackets, as in an
 * expression among template arguments, angle brackets need not pair. */
static const char *skip_group(const char *text)
{
    int others = 0, angles = 0;
    do {
        if (strchr("([{", *text))
            others++;
        else if (strchr(")]}", *text))
            others--;
        else if (others == 0)
            angles += (*text == '<') - (*text == '>');
    } while (*++text && (others > 0 || angles > 0));
    return text;
}

/* The end of "operator()", "operator<< " or "operator new[]"; `text` if it starts with none. */
static const char *skip_operator(const char *text)
{
    if (!starts_with(text, "operator"))
        return text;
    const char *end = text + strlen("operator");
    if (isalnum((unsigned char)*end) || *end == '_')
        return text;
    if (starts_with(end, "()"))
        return end + 2;
    if (*end != ' ' && *end != '"') {
        end += starts_with(end, "[]") ? 2 : strspn(end, "+-*/%^&|~!=<>,");
        return end + (*end == ' ');
    }
    while (*end && *end != '(' && !starts_with(end, "[abi:"))
        end = *end == '<' ? skip_group(end) : end + 1;
    return end;
}

static const char *skip_word(const char *text)
{
    do
        text++;
    while (isalnum((unsigned char)*text) || *text == '_');
    return text;
}

/* What follows parameters is dropped too, up to the name of something local to that function. */
static const char *skip_parameters(const char *text)
{
    text = skip_group(text);
    const char *rest = text + strspn(text, " &abcdefghijklmnopqrstuvwxyz");
    return starts_with(rest, "::") ? rest : text + strlen(text);
}

/* The end of what `text` starts with if that is no part of the name; else `text`. */
static const char *skip_decoration(const char *text, bool name_begun)
{
    static const char ANONYMOUS[] = "(anonymous namespace)::";
    if (starts_with(text, ANONYMOUS))
        return text + strlen(ANONYMOUS);
    if (*text == '[')
        return skip_group(text);
    if (*text != '(')
        return text;
    if (name_begun)
        return skip_parameters(text);
    /* A return type: a pointer to a function, which surrounds the name, or a decltype. */
    return text[1] == '*' || text[1] == '&' ? text + 2 : skip_group(text);
}

static char *name_in_signature(const char *text)
{
    char *name = xcalloc(strlen(text) + 1, 1), *end = name;
    for (const char *next; *text; text = next) {
        if ((next = skip_decoration(text, end > name)) > text)
            continue;
        if (*text == ' ') { /* all before it was the return type */
            end = name;
            next = text + 1;
        } else if (starts_with(text, "{lambda(")) {
            end = stpcpy(end, "{lambda}");
            next = skip_group(text);
        } else {
            if ((next = skip_operator(text)) == text)
                next = strchr("<{", *text) ? skip_group(text)
                       : *text == ':'      ? text + 1
                                           : skip_word(text);
            end = mempcpy(end, text, (size_t)(next - text));
        }
    }
    *end = '\0';
    return name;
}

/* Clones, parts and parallel regions add to a name after a dot, and versions after an at sign. */
static int length_without_suffix(const char *symbol)
{
    return (int)(*symbol == '.' ? strlen(symbol) : strcspn(symbol, ".@"));
}

/* gfortran writes __MODULE_MOD_NAME, or __MODULE.SUBMODULE_MOD_NAME. */
static char *module_procedure(const char *symbol)
{
    const char *mark = starts_with(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (!mark)
        return NULL;
    const char *module = symbol + 2, *name = mark + strlen("_MOD_"), *dot = strchr(module, '.');
    int module_length = (int)((dot && dot < mark ? dot : mark) - module);
    return xprintf("%.*s::%.*s", module_length, module, length_without_suffix(name), name);
}

static void drop_fortran_underscore(char *name)
{
    size_t length = strlen(name);
    if (islower((unsigned char)*name) && name[length - 1] == '_' &&
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == length)
        name[length - 1] = '\0';
}

char *demangle(const char *symbol, bool fortran)
{
    char *name = module_procedure(symbol);
    if (name)
        return name;
    name = xprintf("%.*s", length_without_suffix(symbol), symbol);
    char *signature = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (signature) {
        free(name);
        name = name_in_signature(signature);
        free(signature);
    } else if (fortran) {
        drop_fortran_underscore(name);
    }
    return name;
}
