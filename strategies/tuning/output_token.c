#include "strategies/tuning/output_token.h"

#include "base/hash.h"
#include "strategies/tuning/output_words.h"

#include <math.h>
#include <string.h>

enum { EXACT_DIGITS = 15, SHORTEST_CHECKSUM = 7, LONGEST_NUMBER = 400, HASH_SHIFT = 16 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c & 0x80;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

static size_t count_letters(const char *text)
{
    size_t count = 0;
    while (is_letter(text[count]))
        count++;
    return count;
}

/* The end of 12:30, 6: 9: 8.25, 2026-03-01T, 1/3/26, 31Dec2026 or 1m20.5s; else NULL. */
static const char *skip_moment(const char *text)
{
    size_t first = count_digits(text);
    const char *at = text + first;
    char mark = *at;
    if (mark == ':' || mark == '-' || mark == '/') {
        int fields = 1;
        size_t last = 0;
        for (; *at == mark && fields < 3; fields++) {
            const char *field =
                at + 1 + (mark == ':' && at[1] == ' ' && is_digit(at[2]) && !is_digit(at[3]));
            size_t digits = count_digits(field);
            if (!digits || digits > (mark != ':' && fields == 2 ? 4 : 2))
                break;
            last = digits;
            at = field + digits;
        }
        if (first > 4 || fields < (mark == ':' && last == 2 ? 2 : 3))
            return NULL;
        if (mark == ':' && (*at == '.' || *at == ',') && is_digit(at[1]))
            at += 1 + count_digits(at + 1);
        return at + (*at == 'T' || *at == 'Z');
    }
    if (first <= 2 && count_letters(at) == 3 && count_digits(at + 3) == 4)
        return at + 7;
    if (mark != 'h' && mark != 'm')
        return NULL;
    at += 1 + (at[1] == ' ' && is_digit(at[2]));
    const char *end = at + strspn(at, "0123456789.");
    return end > at && (*end == 'm' || *end == 's') && !is_letter(end[1]) ? end + 1 : NULL;
}

static const char *read_word(const char *text, struct output_token *token)
{
    char word[LONGEST_OUTPUT_WORD] = "";
    size_t length = count_letters(text),
           stem = length - (length > 3 && (text[length - 1] | ' ') == 's');
    for (size_t i = 0; i < stem; i++) {
        char lower = (char)(text[i] & 0x80 ? text[i] : text[i] | ' ');
        token->hash = token->hash * 131 + (unsigned char)lower;
        if (stem < sizeof word)
            word[i] = lower;
    }
    token->type = TOKEN_WORD;
    token->hash = hash_add(token->hash, 0);
    token->kind = output_word_kind(word);
    if (strcmp(word, "per") == 0)
        token->before = '/';
    return text + length;
}

/* A long checksum counts as a whole number. */
static const char *read_name(const char *text, struct output_token *token)
{
    const char *end = text;
    uint64_t hash = 0;
    for (; is_digit(*end) || is_letter(*end); end++)
        hash = hash_add(hash, (unsigned char)*end);
    size_t length = (size_t)(end - text);
    bool checksum =
        length >= SHORTEST_CHECKSUM && strspn(text, "0123456789abcdefABCDEFx") >= length;
    *token = (struct output_token){TOKEN_NUMBER,
                                   {(double)(hash >> HASH_SHIFT), 0, checksum ? 0 : NUMBER_NAME},
                                   .hash = !checksum,
                                   .before = token->before};
    return end;
}

/* With so few digits and no exponent, one division gives what strtod does, several times faster. */
static struct output_number read_short(const char *text, const char *end, size_t decimals)
{
    int64_t digits = 0, scale = 1;
    for (; text < end; text++)
        digits = *text == '.' ? digits : 10 * digits + (*text - '0');
    for (size_t i = 0; i < decimals; i++)
        scale *= 10;
    return (struct output_number){(double)digits / (double)scale, decimals ? 1 / (double)scale : 0,
                                  decimals ? NUMBER_REAL : 0};
}

/* Fortran may write the exponent with a D. */
static struct output_number read_long(const char *text, size_t length, size_t decimals,
                                      const char *exponent)
{
    char copy[LONGEST_NUMBER] = "";
    memcpy(copy, text, length < sizeof copy ? length : sizeof copy - 1);
    if (exponent && length < sizeof copy)
        copy[exponent - 1 - text] = 'e';
    double power = (exponent ? (double)strtol(exponent, NULL, 10) : 0) - (double)decimals;
    return (struct output_number){fmin(strtod(copy, NULL), 1e300),
                                  exp10(fmax(-300, fmin(power, 300))), NUMBER_REAL};
}

static const char *read_number(const char *text, bool negative, struct output_token *token)
{
    size_t whole = count_digits(text), decimals = 0;
    const char *end = text + whole, *exponent = NULL;
    if (*end == '.' && is_digit(end[1])) {
        decimals = count_digits(end + 1);
        end += 1 + decimals;
    }
    if ((*end | ' ') == 'e' || (*end | ' ') == 'd') {
        const char *digits = end + 1 + (end[1] == '+' || end[1] == '-');
        if (is_digit(*digits) && count_digits(digits) <= 3 && (decimals || digits > end + 1)) {
            exponent = end + 1;
            end = digits + count_digits(digits);
        }
    }
    bool real = decimals || exponent;
    size_t letters = count_letters(end), length = (size_t)(end - text);
    if (!real && (whole > EXACT_DIGITS || (letters && is_digit(end[letters])) ||
                  (letters && length + letters >= SHORTEST_CHECKSUM &&
                   strspn(end, "abcdefABCDEF") == letters)))
        return read_name(text, token);
    token->type = TOKEN_NUMBER;
    token->number = !exponent && whole + decimals <= EXACT_DIGITS
                        ? read_short(text, end, decimals)
                        : read_long(text, length, decimals, exponent);
    if (negative && token->number.value)
        token->number.value = -token->number.value;
    return end;
}

const char *output_token_read(const char *line, const char *at, struct output_token *token)
{
    *token = (struct output_token){0};
    for (; !is_digit(*at) && !is_letter(*at) &&
           !(*at == '.' && is_digit(at[1]) && (at == line || !is_digit(at[-1])));
         at++) {
        if (!*at)
            return NULL;
        if (*at != ' ' && *at != '\t')
            token->before = *at;
    }
    const char *end = is_digit(*at) ? skip_moment(at) : NULL;
    if (end) {
        token->type = TOKEN_MOMENT;
    } else if (is_letter(*at)) {
        end = read_word(at, token);
        /* rank0 is a label and its number, but node17 is a name. */
        if (is_digit(*end) && (!token->kind || strncmp(at, "node", strlen("node")) == 0))
            end = read_name(at, token);
    } else {
        end = read_number(at, at > line && at[-1] == '-' && (at == line + 1 || !is_letter(at[-2])),
                          token);
    }
    token->after = end[strspn(end, " \t")];
    return end;
}
