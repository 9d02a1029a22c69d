/* Drives the grammar: finds labels for it, words its errors, and restarts it after one. */
#include "asl/parser.h"

#include "base/hash.h"

#include <string.h>

/* These may follow any complete expression, so naming them helps nobody. */
static const char *const continuations[] = {"AND",  "OR",     "'=='", "'!='", "'<'", "'>'",
                                            "'<='", "'>='",   "'+'",  "'-'",  "'*'", "'/'",
                                            "'->'", "a text", "'.'",  "'('"};

static bool among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(word, words[i]))
            return true;
    return false;
}

static bool starts_declaration(const struct token *token)
{
    return token->code >= TOKEN_CLASS && token->code <= TOKEN_OBSERVATION;
}

static bool is_name(const struct token *token)
{
    return token->code == TOKEN_NAME || (token->code >= TOKEN_CLASS && token->code <= TOKEN_BY);
}

static bool is_reserved(const struct token *token)
{
    return token->code >= TOKEN_AND && token->code <= TOKEN_SETOF;
}

static bool starts_operand(const struct token *token)
{
    static const int codes[] = {'(',      TOKEN_NUMBER, TOKEN_OPEN_TEXT, TOKEN_NOT,
                                TOKEN_IF, TOKEN_LET,    TOKEN_TRUE,      TOKEN_FALSE};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (token->code == codes[i])
            return true;
    return is_name(token) && token->code != TOKEN_BY;
}

/* In `: (name) operand` the parenthesis opens a label. The grammar cannot see that far ahead. */
static void mark_labels(struct file *file)
{
    for (size_t i = 1; i + 3 < file->tokens.count; i++) {
        struct token *t = &file->tokens.items[i];
        if ((t[-1].code == ':' || t[-1].code == TOKEN_OR || t[-1].code == TOKEN_AND) &&
            t->code == '(' && is_name(&t[1]) && t[2].code == ')' && starts_operand(&t[3]))
            t->code = TOKEN_LABEL;
    }
}

static const char *describe_expected(const char *const *expected, size_t count, struct arena *arena)
{
    if (among("a number", expected, count))
        return "an expression";
    if (among("the end of the file", expected, count) && !among("'+'", expected, count))
        return "a declaration";
    bool name = among("a name", expected, count), after_operand = among("'+'", expected, count);
    const char *list = NULL, *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *word = expected[i];
        if ((name && asl_word_code(word) != TOKEN_NAME) || !strcmp(word, "'*'") ||
            !strcmp(word, "'/'") ||
            (after_operand && among(word, continuations, COUNT_OF(continuations))))
            continue;
        if (last)
            list = list ? arena_printf(arena, "%s, %s", list, last) : last;
        last = word;
    }
    return list ? arena_printf(arena, "%s or %s", list, last) : last;
}

static const char *advise(const struct token *found, const struct token *start,
                          const char *const *expected, size_t count, struct arena *arena)
{
    if (found->code == '=' && among("'=='", expected, count))
        return "; compare with '=='";
    if (count == 1 && !strcmp(expected[0], "a text"))
        return "; put it between double quotes";
    if (found->code == ':' && count == 1 && !strcmp(expected[0], "'='") &&
        start->code != TOKEN_TEST)
        return "; write IN between the LETs and the clauses";
    if (is_reserved(found) && among("a name", expected, count) &&
        !among("a number", expected, count))
        return ", which is a reserved word";
    struct suggestion suggestion = {.wrong = found->text};
    if (found->code == TOKEN_NAME)
        for (size_t i = 0; i < count; i++)
            if (asl_word_code(expected[i]) != TOKEN_NAME)
                asl_consider(&suggestion, expected[i]);
    return asl_hint(&suggestion, arena);
}

static struct token just_after(const struct token *token)
{
    struct token after = *token;
    asl_advance(&after.line, &after.column, token->file->text + token->offset, token->size);
    after.offset += token->size;
    return after;
}

/* Whether the token begins a line that is indented no further than the declaration at `start`. */
static bool is_outdented(const struct token *token, const struct token *start)
{
    return token > start && token[-1].line < token->line && token->column <= start->column;
}

/* `Function f BY ...` is not one, but an attribute. */
static bool looks_like_declaration(const struct token *token)
{
    if (token->code == TOKEN_TEST || token->code == TOKEN_IMPORT)
        return token[1].code == TOKEN_OPEN_TEXT;
    return starts_declaration(token) && (is_name(token + 1) || token[1].code == TOKEN_SETOF) &&
           token[2].code != TOKEN_BY;
}

void asl_report_unexpected(struct parser *parser, const char *const *expected, int count)
{
    const struct token *found = parser->current;
    struct arena *arena = &parser->syntax->arena;
    if (found->code == TOKEN_MISTAKE) {
        asl_report(parser->messages, found, "%s", found->text);
        return;
    }
    if (among("characters", expected, (size_t)count) ||
        among("the end of the text", expected, (size_t)count)) {
        asl_report(parser->messages, found,
                   "this text must not be empty, and cannot hold braces or backslashes");
        return;
    }
    const char *wanted = describe_expected(expected, (size_t)count, arena);
    const char *advice = advise(found, parser->start, expected, (size_t)count, arena);
    const struct token *before = found > parser->start ? found - 1 : found;
    struct token gap = just_after(before);
    if (found->code == TOKEN_END)
        asl_report(parser->messages, &gap, "expected %s, but the %s ends", wanted,
                   found->file->query ? "expression" : "file");
    else if (gap.line < found->line && !*advice && among("';'", expected, (size_t)count))
        asl_report(parser->messages, &gap, "expected ';' at the end of this line");
    else if (is_outdented(before, parser->start) && looks_like_declaration(before))
        asl_report(parser->messages, before, "the declaration before this one is not finished");
    else
        asl_report(parser->messages, found, "expected %s, not '%.60s'%s", wanted, found->text,
                   advice);
}

/* Whether a declaration plausibly starts here, in the wake of a broken one that began at `start`:
 * two of its keyword, its indentation and the end of the broken one must say so. */
static bool resumes(const struct token *token, const struct token *start, int braces)
{
    bool ended = braces <= 0 && (token[-1].code == ';' || token[-1].code == '}');
    if (looks_like_declaration(token))
        return ended || is_outdented(token, start);
    return ended && is_outdented(token, start) &&
           (token->code == TOKEN_MISTAKE ||
            (is_name(token) && (is_name(token + 1) || token[1].code == TOKEN_OPEN_TEXT)));
}

static const struct token *skip_declaration(struct parser *parser)
{
    const struct token *token = parser->start;
    for (int braces = 0; token->code != TOKEN_END; token++) {
        /* The parser may have taken the next declaration's keyword for a name. */
        if (token > parser->start && token + 1 >= parser->current &&
            resumes(token, parser->start, braces))
            break;
        braces += (token->code == '{') - (token->code == '}');
        if (is_name(token)) {
            const char *cause = arena_printf(&parser->syntax->arena, "%s_cause", token->text);
            table_put(&parser->syntax->doubtful, hash_text(0, token->text), parser->syntax);
            table_put(&parser->syntax->doubtful, hash_text(0, cause), parser->syntax);
        }
    }
    return token;
}

void asl_parse(struct syntax *syntax, struct file *file, struct messages *messages)
{
    asl_scan(file, &syntax->arena);
    mark_labels(file);
    struct parser parser = {.syntax = syntax, .messages = messages, .query = file->query};
    parser.next = parser.start = file->tokens.items;
    while (!messages->stopped && asl_yyparse(&parser) != 0 && !file->query)
        parser.next = parser.start = skip_declaration(&parser);
}

void asl_free_syntax(struct syntax *syntax)
{
    arena_free(&syntax->arena);
    VEC_FREE(syntax->declarations);
    table_free(&syntax->doubtful);
}
