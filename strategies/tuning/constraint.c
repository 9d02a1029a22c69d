#include "strategies/tuning/constraint.h"

#include "asl/compile.h"
#include "asl/eval.h"
#include "asl/suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 4096 };

struct constraint {
    struct asl_program *program;
    char *text;
    int first_attribute;
    struct arena scratch;
};

static bool is_keyword(const char *word, size_t length)
{
    static const char *const keywords[] = {"and",  "or",   "not",  "if",
                                           "then", "else", "true", "false"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strncasecmp(word, keywords[i], length) == 0 && !keywords[i][length])
            return true;
    return false;
}

static int fail_on_name(const struct space *space, const char *word, size_t length,
                        struct error *error)
{
    const char *names[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < space->parameters.count; i++)
        names[i] = space->parameters.items[i].name;
    char *name = xprintf("%.*s", (int)length, word);
    asl_suggest_unknown(error, "parameter", name, names, space->parameters.count);
    free(name);
    return -1;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Parameters become attributes, so that one may be called `max`. C's operators for truths and
 * YAML's single quotes are taken too. */
static int translate(const struct space *space, const char *text, char **out, struct error *error)
{
    for (size_t length; *text; text += length) {
        length = word_length(text);
        int parameter = space_find(space, text, length);
        bool called = text[length + strspn(text + length, " ")] == '(';
        if (parameter >= 0 && !called) {
            xappend(out, "s.p%d", parameter);
        } else if (length && !called && !isdigit((unsigned char)*text) &&
                   !is_keyword(text, length)) {
            return fail_on_name(space, text, length, error);
        } else if (length) {
            xappend(out, "%.*s", (int)length, text);
        } else if (*text == '"' || *text == '\'') {
            const char *end = strchr(text + 1, *text);
            if (!end)
                return error_set(error, "a quote is not closed");
            length = (size_t)(end - text) + 1;
            xappend(out, "\"%.*s\"", (int)length - 2, text + 1);
        } else if (*text == '%') {
            return error_set(error, "write the remainder as mod(a, b)");
        } else if (!strncmp(text, "&&", 2) || !strncmp(text, "||", 2)) {
            length = 2;
            xappend(out, *text == '&' ? " AND " : " OR ");
        } else {
            length = 1;
            xappend(out, "%c", *text == '{' || *text == '}' ? ' ' : *text);
        }
    }
    return 0;
}

static struct asl_program *compile(const struct space *space, const char *query,
                                   struct error *error)
{
    char *model = xstrdup("FUNCTION NUMBER mod(NUMBER a, NUMBER b) = a - b * FLOOR(a / b);\n"
                          "CLASS Setting {"),
         *messages = NULL;
    for (size_t i = 0; i < space->parameters.count; i++)
        xappend(&model, " %s p%zu BY space;",
                space->parameters.items[i].ordered ? "NUMBER" : "TEXT", i);
    xappend(&model, " }");
    struct asl_program *program =
        asl_build(&(struct asl_request){.bare = true,
                                        .sources = &(struct asl_source){"space", model,
                                                                        strlen(model), ASL_USER},
                                        .source_count = 1,
                                        .query = {"constraint", query, strlen(query), ASL_USER}},
                  &messages, NULL);
    if (!program) {
        const char *reason = strchrnul(messages, ' ');
        reason += strspn(reason, " ");
        error_set(error, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
    free(messages);
    free(model);
    return program;
}

struct constraint *constraint_compile(const struct space *space, const char *text,
                                      struct error *error)
{
    char *query = xstrdup("Setting s: ");
    struct asl_program *program = NULL;
    if (strlen(text) > LONGEST)
        error_set(error, "a constraint may have at most %d characters", LONGEST);
    else if (translate(space, text, &query, error) == 0)
        program = compile(space, query, error);
    free(query);
    if (!program)
        return NULL;
    if (program->query.value.type.kind != ASL_BOOL) {
        error_set(error, "a constraint must be true or false, as in 'rows * columns <= 64'");
        asl_program_destroy(program);
        return NULL;
    }
    struct constraint *constraint = xcalloc(1, sizeof *constraint);
    *constraint = (struct constraint){
        .program = program,
        .text = xstrdup(text),
        .first_attribute = asl_find_attribute(program, program->query.subject, "p0")};
    return constraint;
}

void constraint_destroy(struct constraint *constraint)
{
    asl_program_destroy(constraint->program);
    arena_free(&constraint->scratch);
    free(constraint->text);
    free(constraint);
}

const char *constraint_text(const struct constraint *constraint)
{
    return constraint->text;
}

struct reading {
    const struct constraint *constraint;
    const struct space *space;
};

static struct asl_value read_parameter(void *context, const void *setting, int attribute)
{
    const struct reading *reading = context;
    size_t index = (size_t)(attribute - reading->constraint->first_attribute);
    const struct value *value = space_chosen(reading->space, setting, index);
    if (reading->space->parameters.items[index].ordered)
        return asl_number(value->number);
    return asl_text(value->text ? value->text : "");
}

bool constraint_holds(struct constraint *constraint, const struct space *space,
                      const struct setting *setting)
{
    struct asl_host host = {.read = read_parameter,
                            .context = &(struct reading){constraint, space},
                            .scratch = &constraint->scratch};
    arena_reset(&constraint->scratch);
    return asl_true(
        asl_eval(constraint->program, &constraint->program->query.value, setting, &host));
}
