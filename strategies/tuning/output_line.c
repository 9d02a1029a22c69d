#include "strategies/tuning/output_line.h"

#include "base/hash.h"
#include "strategies/tuning/output_token.h"
#include "strategies/tuning/output_words.h"

#include <math.h>
#include <string.h>

enum { LABEL_WORDS = 8, MONTH = 30 * 86400 };

static const unsigned MEASURING = WORD_TIME | WORD_MEMORY | WORD_UNIT;

static const struct output_token *word_at(const struct output_line *line, size_t index)
{
    return index < line->tokens.count && line->tokens.items[index].type == TOKEN_WORD
               ? &line->tokens.items[index]
               : NULL;
}

/* "per thread" and "/rank" are shares, and "per second" is a speed. */
static unsigned kind_at(const struct output_line *line, size_t index)
{
    const struct output_token *word = word_at(line, index), *previous = word_at(line, index - 1);
    if (!word)
        return 0;
    bool per = word->before == '/' || (previous && previous->before == '/' && !previous->kind);
    return word->kind | (per && word->kind & WORD_WORKER ? WORD_SHARE : 0) |
           (per && word->kind & WORD_UNIT ? WORD_TIME : 0);
}

/* The words between a number and the one before it. */
struct label {
    unsigned nearest, all;
    bool present;
};

static struct label label_before(const struct output_line *line, size_t index)
{
    struct label label = {0};
    bool passed = false;
    for (size_t i = index - 1;
         index - i <= LABEL_WORDS && word_at(line, i) && !word_at(line, i)->dropped; i--) {
        unsigned kind = kind_at(line, i);
        /* In "t (s)" the unit announces the number, but not as the letter of "s = 5". */
        if (kind & WORD_UNIT && strchr("([", word_at(line, i)->before | !word_at(line, i)->before))
            kind |= WORD_TIME;
        label.present = true;
        label.all |= kind;
        label.nearest |= passed ? 0 : kind;
        passed |= !(kind & WORD_FILLER);
    }
    return label;
}

/* How many words after a number are its unit of time, speed or memory, as in "5 steps/s". */
static size_t unit_after(const struct output_line *line, size_t index)
{
    const struct output_token *number = &line->tokens.items[index];
    for (size_t i = index + 1; i <= index + 3 && word_at(line, i); i++) {
        const struct output_token *word = word_at(line, i);
        if ((i == index + 1 && word->before && word->before != '/' && word->before != '(') ||
            word->after == ':' || word->after == '=')
            return 0;
        bool labels_next =
            word->after >= '0' && word->after <= '9' && !(number->number.traits & NUMBER_REAL);
        if (word->kind & WORD_UNIT &&
            (i == index + 1 ? !labels_next : kind_at(line, i) & WORD_TIME))
            return i - index;
    }
    return 0;
}

static bool is_time_stamp(const struct output_line *line, double value)
{
    return fabs(value - line->now) < MONTH || fabs(value / 1e3 - line->now) < MONTH;
}

static bool is_part_of_date(const struct output_token *token)
{
    double value = token->number.value;
    return token->type == TOKEN_NUMBER && !token->number.traits &&
           (fabs(value) <= 31 || (value >= 2000 && value <= 2200));
}

/* Drops moments, the names of months and days, and the days and years next to those names. */
static void drop_dates(struct output_line *line)
{
    struct output_token *tokens = line->tokens.items;
    for (size_t i = 0; i < line->tokens.count; i++) {
        if (tokens[i].type != TOKEN_MOMENT && !(tokens[i].kind & WORD_DATE))
            continue;
        tokens[i].dropped = true;
        if (tokens[i].type == TOKEN_MOMENT) {
            line->traits |= LINE_MEASURES;
            continue;
        }
        if (i && is_part_of_date(&tokens[i - 1]))
            tokens[i - 1].dropped = true;
        for (size_t k = i + 1; k < line->tokens.count && k <= i + 3 &&
                               (tokens[k].type == TOKEN_MOMENT || is_part_of_date(&tokens[k]));
             k++)
            tokens[k].dropped = true;
    }
}

static unsigned traits_for(unsigned kinds)
{
    return (kinds & WORD_WORKER ? NUMBER_WORKER : 0) | (kinds & WORD_SHARE ? NUMBER_SHARE : 0) |
           (kinds & WORD_ERROR ? NUMBER_ERROR : 0) | (kinds & WORD_WORK ? NUMBER_WORK : 0);
}

/* A number without a label of its own takes that of the one before, as in "time: 0.1 0.3". */
static void classify(struct output_line *line, size_t index, struct label *label)
{
    struct output_token *token = &line->tokens.items[index];
    struct label own = label_before(line, index);
    *label = own.present ? own : (struct label){0, label->all, false};
    size_t unit = unit_after(line, index);
    bool real = token->number.traits & NUMBER_REAL;
    unsigned next = kind_at(line, index + 1), timing = WORD_TIME | WORD_MEMORY;
    /* As in "time of 100 samples", but not in "pid 7 samples 100". */
    bool counts_next =
        next & WORD_WORK && word_at(line, index - 1) && kind_at(line, index - 1) & WORD_FILLER;
    if (unit || (label->nearest & (timing | WORD_SYSTEM) && (real || !counts_next)) ||
        (real && label->all & WORD_MEMORY) || is_time_stamp(line, token->number.value)) {
        for (size_t i = 0; i <= unit; i++)
            token[i].dropped = true;
        line->traits |= LINE_MEASURES;
        return;
    }
    unsigned later =
        word_at(line, index + 1) ? (kind_at(line, index + 2) | kind_at(line, index + 3)) : 0;
    token->number.traits |= traits_for(
        label->all | next | (later & WORD_WORKER ? later & (WORD_WORKER | WORD_SHARE) : 0) |
        (kind_at(line, 0) & WORD_SHARE) | (line->paragraph & WORD_SHARE));
    if (!real && (label->all | next | later) & WORD_PART)
        token->number.traits |= NUMBER_SHARE;
    if (token->after == '%' || (real && label->all & (timing | WORD_VAGUE)) ||
        (line->traits & LINE_MEASURES && next & WORD_VAGUE))
        token->number.traits |= NUMBER_DOUBTFUL;
}

/* A line of words alone is a heading: of its paragraph, and word by word of a table's columns. */
static void follow_headings(struct output_line *line, unsigned kinds, size_t words)
{
    bool reals = line->traits & LINE_MEASURES;
    VEC_EACH (number, line->numbers)
        reals |= number->traits & NUMBER_REAL;
    for (size_t i = 0; i < line->numbers.count; i++) {
        unsigned *traits = &line->numbers.items[i].traits;
        if (!words && line->tokens.count == line->heading_count &&
            line->numbers.count == line->heading_count)
            *traits |= traits_for(line->headings[i]) |
                       (line->headings[i] & MEASURING ? NUMBER_MEASURED : 0);
        else if (reals && line->paragraph & MEASURING)
            *traits |= NUMBER_DOUBTFUL;
    }
    if (kinds & (WORD_WORKER | WORD_SYSTEM | WORD_REMARK | WORD_SHARE | WORD_TIME | WORD_MEMORY) ||
        line->paragraph & WORD_REMARK || (line->paragraph & MEASURING && words))
        line->traits |= LINE_INCIDENTAL;
    line->paragraph |= kind_at(line, 0) & WORD_REMARK;
    if (words < line->tokens.count)
        return;
    line->paragraph |= kinds & (WORD_TIME | WORD_MEMORY | WORD_SHARE);
    line->heading_count = 0;
    for (size_t i = 0; i < words && words <= MOST_HEADINGS; i++) {
        char before = line->tokens.items[i].before;
        if (!line->heading_count || !before || !strchr("/_([", before))
            line->headings[line->heading_count++] = 0;
        line->headings[line->heading_count - 1] |= kind_at(line, i);
    }
}

void output_line_read(struct output_line *line, const char *text)
{
    line->shape = line->words = line->verdict = line->traits = 0;
    line->tokens.count = line->numbers.count = 0;
    struct output_token next;
    for (const char *at = text; (at = output_token_read(text, at, &next));)
        VEC_PUSH(line->tokens, next);
    if (!text[strspn(text, " \t")])
        line->paragraph = 0;
    if (!line->tokens.count)
        return;
    drop_dates(line);
    struct label label = {0};
    unsigned kinds = 0;
    size_t words = 0;
    for (size_t i = 0; i < line->tokens.count; i++) {
        const struct output_token *token = &line->tokens.items[i];
        if (token->type == TOKEN_NUMBER && !token->dropped)
            classify(line, i, &label);
        if (token->dropped)
            continue;
        line->shape = hash_add(line->shape, token->hash) | 1;
        if (token->type == TOKEN_NUMBER) {
            VEC_PUSH(line->numbers, token->number);
            continue;
        }
        words++;
        kinds |= kind_at(line, i);
        line->words |= (uint64_t)1 << token->hash % 64;
        line->verdict += token->kind & WORD_VERDICT ? token->hash : 0;
    }
    follow_headings(line, kinds, words);
}

void output_line_free(struct output_line *line)
{
    VEC_FREE(line->numbers);
    VEC_FREE(line->tokens);
}
