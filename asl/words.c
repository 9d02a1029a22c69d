/* The words that the lexer knows: keywords and units. */
#include "asl/parser.h"

#include <string.h>

static const struct {
    const char *word;
    int code;
} keywords[] = {
#define KEYWORD(word)                                                                              \
    {                                                                                              \
#word, TOKEN_##word                                                                        \
    }
    KEYWORD(AND),         KEYWORD(OR),       KEYWORD(NOT),     KEYWORD(IF),
    KEYWORD(THEN),        KEYWORD(ELSE),     KEYWORD(LET),     KEYWORD(IN),
    KEYWORD(WHERE),       KEYWORD(TRUE),     KEYWORD(FALSE),   KEYWORD(SETOF),
    KEYWORD(CLASS),       KEYWORD(EVENT),    KEYWORD(ENUM),    KEYWORD(GLOBAL),
    KEYWORD(CONST),       KEYWORD(FUNCTION), KEYWORD(PATTERN), KEYWORD(PROPERTY),
    KEYWORD(OBSERVATION), KEYWORD(EXTEND),   KEYWORD(EXTENDS), KEYWORD(REFINES),
    KEYWORD(FAMILY),      KEYWORD(AT),       KEYWORD(BY),      KEYWORD(FIGURE),
    KEYWORD(TEMPLATE),    KEYWORD(TEST),     KEYWORD(IMPORT),  KEYWORD(OVERRIDE),
    KEYWORD(DISABLE),
#undef KEYWORD
};

/* Small units divide, so that 5 us is the same double as 5e-6 s. */
static const struct unit {
    const char *name;
    double times, per;
    signed char time, bytes;
} units[] = {
    {"ns", 1, 1e9, 1, 0},      {"us", 1, 1e6, 1, 0},     {"\u00b5s", 1, 1e6, 1, 0},
    {"\u03bcs", 1, 1e6, 1, 0}, {"ms", 1, 1e3, 1, 0},     {"s", 1, 1, 1, 0},
    {"min", 60, 1, 1, 0},      {"h", 3600, 1, 1, 0},     {"B", 1, 1, 0, 1},
    {"KiB", 0x1p10, 1, 0, 1},  {"MiB", 0x1p20, 1, 0, 1}, {"GiB", 0x1p30, 1, 0, 1},
    {"TiB", 0x1p40, 1, 0, 1},  {"kB", 1e3, 1, 0, 1},     {"MB", 1e6, 1, 0, 1},
    {"GB", 1e9, 1, 0, 1},      {"%", 1, 100, 0, 0},
};

int asl_word_code(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (((*word ^ *keywords[i].word) & ~0x20) == 0 && !strcasecmp(word, keywords[i].word))
            return keywords[i].code;
    return TOKEN_NAME;
}

const char *asl_apply_unit(struct token *number, const char *unit, struct arena *arena)
{
    struct suggestion suggestion = {.wrong = unit};
    for (const struct unit *known = units; known < units + COUNT_OF(units); known++) {
        if (strcmp(unit, known->name) != 0) {
            asl_consider(&suggestion, known->name);
            continue;
        }
        number->number = number->number * known->times / known->per;
        number->time = known->time;
        number->bytes = known->bytes;
        number->has_unit = true;
        return NULL;
    }
    return arena_printf(
        arena, "'%s' is not a unit%s", unit,
        suggestion.best ? asl_hint(&suggestion, arena)
                        : "; the units are ns us ms s min h, B KiB MiB GiB TiB kB MB GB, and %");
}
