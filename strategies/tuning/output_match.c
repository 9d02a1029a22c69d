#include "strategies/tuning/output_match.h"

#include "base/hash.h"
#include "strategies/tuning/output_binary.h"
#include "strategies/tuning/output_numbers.h"

#include <inttypes.h>
#include <string.h>

enum { FEW_LINES = 3, MOST_OTHER_WORDS = 4, BYTES_OF_A_RANK = 64 };

/* Iterations and time steps amplify rounding. That is believed only of a run with many numbers to
 * compare, of which some show the rounding as it began: at least so many, and one for every so many
 * that differ by more. */
enum { MANY_NUMBERS = 100, FEWEST_ROUNDED = 3, BEYOND_FOR_ONE_ROUNDED = 10 };

/* One stream, in the baselines and in the trial. */
struct matching {
    const struct output_stream *streams[MOST_BASELINES], *stream;
    size_t count;
    const struct outputs *baseline, *trial;
    bool divides;
    bool departed;    /* a number has differed, if only by rounding */
    const char *name; /* for messages */
    struct output_match *match;
    struct arena *arena;
};

__attribute__((format(printf, 2, 3))) static void differ(struct matching *matching,
                                                         const char *format, ...)
{
    if (matching->match->difference)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = xvprintf(format, arguments);
    va_end(arguments);
    matching->match->difference = arena_strdup(matching->arena, text);
    free(text);
}

/* The shape in `other` that the first baseline lacks and that has nearly the same words, as when a
 * line names a host or a schedule. */
static const struct output_shape *find_reworded(const struct matching *matching,
                                                const struct output_shape *shape,
                                                const struct output_stream *other)
{
    const struct output_shape *best = NULL;
    int fewest = MOST_OTHER_WORDS + 1;
    TABLE_EACH (const struct output_shape, each, other->shapes) {
        int changed = __builtin_popcountll(each->words ^ shape->words);
        if (changed < fewest && each->words & shape->words && each->verdict == shape->verdict &&
            each->columns.count >= shape->columns.count &&
            !table_get(&matching->streams[0]->shapes, each->key)) {
            best = each;
            fewest = changed;
        }
    }
    return best;
}

/* One shape, in the baselines. */
struct lines {
    const struct output_shape *shapes[MOST_BASELINES];
    bool reworded, unsteady, varies;
};

static struct column_question question_for(const struct matching *matching,
                                           const struct lines *lines, size_t column)
{
    struct column_question question = {.count = matching->count,
                                       .lines = lines->shapes[0]->count,
                                       .baseline_run = matching->baseline,
                                       .trial_run = matching->trial,
                                       .divides = matching->divides,
                                       .grown = matching->match->grown,
                                       .unsteady_line = lines->unsteady};
    for (size_t i = 0; i < matching->count; i++)
        question.baselines[i] = &lines->shapes[i]->columns.items[column];
    return question;
}

/* False if the baselines do not all have as many of these lines. */
static bool gather(const struct matching *matching, const struct output_shape *shape,
                   struct lines *lines)
{
    *lines = (struct lines){.shapes = {shape}};
    for (size_t i = 1; i < matching->count; i++) {
        const struct output_shape *other = table_get(&matching->streams[i]->shapes, shape->key);
        lines->reworded |= !other;
        if (!other && shape->columns.count)
            other = find_reworded(matching, shape, matching->streams[i]);
        if (!other || other->count != shape->count || other->columns.count != shape->columns.count)
            return false;
        lines->shapes[i] = other;
    }
    for (size_t i = 0; i < shape->columns.count; i++) {
        struct column_question question = question_for(matching, lines, i);
        bool varies = output_column_varies(&question);
        lines->varies |= varies;
        lines->unsteady |= varies && shape->columns.items[i].traits & NUMBER_REAL;
    }
    return true;
}

/* Whether each thread or rank prints such lines. */
static bool is_by_workers(const struct matching *matching, const struct lines *lines,
                          const struct output_shape *found)
{
    const struct outputs *a = matching->baseline, *b = matching->trial;
    const struct output_shape *shape = lines->shapes[0];
    uint64_t count = found ? found->count : 0;
    const int pairs[][2] = {{a->ranks, b->ranks},
                            {a->threads, b->threads},
                            {a->ranks * a->threads, b->ranks * b->threads}};
    bool follows = false;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        follows |= (int64_t)shape->count - pairs[i][0] == (int64_t)count - pairs[i][1] &&
                   shape->count <= (uint64_t)pairs[i][0] &&
                   (count != shape->count || count == (uint64_t)pairs[i][0]);
    for (size_t i = 0; found && i < shape->columns.count; i++) {
        struct column_question question = question_for(matching, lines, i);
        question.trial = &found->columns.items[i];
        follows |= output_column_names_workers(&question);
    }
    return follows;
}

static bool follows_workers(const struct matching *matching, const struct lines *lines,
                            const struct output_shape *found)
{
    return matching->divides && is_by_workers(matching, lines, found);
}

static void report(struct matching *matching, const struct output_shape *shape, unsigned traits,
                   const struct column_answer *answer)
{
    if (answer->found.value == answer->expected.value ||
        (!(traits & NUMBER_REAL) &&
         !strstr(shape->example,
                 arena_printf(matching->arena, "%.0f", fabs(answer->expected.value))) &&
         shape->count == 1))
        differ(matching, "%s differs from the baseline's in the line \"%s\"", matching->name,
               shape->example);
    else
        differ(matching, "in %s, %s%.15g where the baseline has %.15g, in %s \"%s\"",
               matching->name, *answer->what ? answer->what : "it has ", answer->found.value,
               answer->expected.value, shape->count > 1 ? "lines like" : "the line",
               shape->example);
}

/* A reworded line may have further numbers, such as the setting's, between those that it shares. */
static void compare_columns(struct matching *matching, const struct lines *lines,
                            const struct output_shape *found)
{
    const struct output_shape *shape = lines->shapes[0];
    size_t spare = found->columns.count - shape->columns.count, at = 0;
    for (size_t i = 0; i < shape->columns.count; i++, at++) {
        struct column_question question = question_for(matching, lines, i);
        struct column_answer answer;
        question.trial_lines = found->count;
        for (;; at++, spare--) {
            question.trial = &found->columns.items[at];
            answer = found->count == shape->count ? output_column_compare(&question)
                                                  : output_column_compare_totals(&question);
            if (!answer.differs || !spare)
                break;
        }
        /* Another schedule gives the same workers other shares. */
        if (answer.differs && found->count == shape->count &&
            is_by_workers(matching, lines, found) && output_column_compare_totals(&question).steady)
            answer = (struct column_answer){.steady = 1};
        if (answer.differs)
            report(matching, shape, shape->columns.items[i].traits, &answer);
        matching->match->numbers += answer.steady;
        if (!matching->departed && (answer.rounded || answer.beyond))
            matching->match->starts_alike |= answer.starts_alike;
        matching->departed |= answer.rounded || answer.beyond;
        matching->match->rounded += answer.rounded;
        matching->match->beyond += answer.beyond;
    }
}

/* Whether these lines may be missing, or fewer or more, in a run that does the same work. */
static bool may_come_and_go(const struct matching *matching, const struct lines *lines,
                            const struct output_shape *found)
{
    const struct output_shape *shape = lines->shapes[0];
    struct column_answer all = {0};
    for (size_t i = 0; i < shape->columns.count; i++) {
        struct column_question question = question_for(matching, lines, i);
        struct column_answer answer = output_column_compare(&question);
        all.steady += answer.steady;
        all.telling |= answer.telling;
    }
    bool few = shape->count <= FEW_LINES,
         remark = shape->traits & LINE_INCIDENTAL || strcmp(matching->name, STANDARD_ERROR) == 0;
    if (all.telling || (shape->verdict && !follows_workers(matching, lines, found)))
        return false;
    if (!all.steady && (lines->varies || follows_workers(matching, lines, found)))
        return true;
    if (few && (!found || !all.steady) &&
        (remark || lines->varies || shape->traits & LINE_MEASURES))
        return true;
    return !all.steady && !found && (shape->columns.count || remark);
}

static void compare_shape(struct matching *matching, const struct output_shape *shape)
{
    struct lines lines;
    if (!gather(matching, shape, &lines))
        return;
    const struct output_shape *found = table_get(&matching->stream->shapes, shape->key);
    if (!found || found->columns.count != shape->columns.count) {
        found = find_reworded(matching, shape, matching->stream);
        bool explained =
            found && (lines.reworded || (found->traits | shape->traits) & LINE_INCIDENTAL ||
                      found->words & ~shape->words & matching->trial->echoed ||
                      found->words == shape->words);
        found = explained ? found : NULL;
    }
    if (found && (found->count == shape->count || follows_workers(matching, &lines, found)))
        compare_columns(matching, &lines, found);
    else if (may_come_and_go(matching, &lines, found))
        return;
    else if (!found)
        differ(matching, "%s lacks the baseline's line \"%s\"", matching->name, shape->example);
    else
        differ(matching, "%s has %" PRIu64 " where the baseline has %" PRIu64 " lines like \"%s\"",
               matching->name, found->count, shape->count, shape->example);
}

/* If the baselines differ in most of the sample, only the size is compared. */
static void compare_binary(struct matching *matching)
{
    const struct output_stream *first = matching->streams[0], *found = matching->stream;
    bool *varies = xcalloc(first->sample.size + 1, sizeof *varies), exact = true, sized = true;
    uint64_t least = first->size, marked = 0;
    for (size_t i = 1; i < matching->count; i++) {
        const struct output_stream *other = matching->streams[i];
        exact &= other->hash == first->hash;
        sized &= other->size == first->size;
        least = other->size < least ? other->size : least;
        if (other->sample.size != first->sample.size ||
            !output_binary_agrees(&first->sample, &other->sample, varies))
            output_binary_mark(&first->sample, &other->sample, varies);
    }
    for (size_t i = 0; i < first->sample.size; i++)
        marked += varies[i];
    bool aligned = found->sample.size == first->sample.size;
    /* A restart file has a header for each rank, and its particles in the ranks' order. */
    int ranks = matching->trial->ranks - matching->baseline->ranks;
    double each =
        ranks ? ((double)found->size - (double)first->size) / (double)first->files / ranks : 0;
    bool comparable = sized && first->sample.size && 2 * marked <= first->sample.size;
    if (sized && each > 0 && each <= BYTES_OF_A_RANK)
        matching->match->rearranged = matching->name;
    else if (sized ? found->size != first->size : found->size < least - least / 4)
        differ(matching, "%s has %" PRIu64 " bytes where the baseline's has %" PRIu64,
               matching->name, found->size, first->size);
    else if (comparable &&
             (found->hash == first->hash ||
              (aligned && output_binary_agrees(&first->sample, &found->sample, varies) &&
               /* A difference that the sample does not show cannot be put down to rounding. */
               (!exact ||
                memcmp(first->sample.data, found->sample.data, first->sample.size) != 0))))
        matching->match->bytes += first->size;
    else if (comparable && !matching->match->grown)
        differ(matching, "the bytes of %s differ from the baseline's", matching->name);
    free(varies);
}

static void compare_stream(struct matching *matching)
{
    const struct output_stream *first = matching->streams[0], *found = matching->stream;
    bool counted = !matching->divides, worded = first->coarse;
    for (size_t i = 1; i < matching->count; i++) {
        counted &= matching->streams[i]->files == first->files;
        worded &= matching->streams[i]->wording == first->wording;
    }
    if (!found || !found->files) {
        differ(matching, "it did not write %s", matching->name);
        return;
    }
    if (counted && found->files < first->files)
        differ(matching, "it wrote %" PRIu64 " where the baseline writes %" PRIu64 " files %s",
               found->files, first->files, matching->name);
    if (first->binary)
        compare_binary(matching);
    if (worded && found->wording != first->wording)
        differ(matching, "the words in %s differ from the baseline's", matching->name);
    TABLE_EACH (const struct output_shape, shape, first->shapes)
        compare_shape(matching, shape);
}

static struct output_match compare(const struct output_baselines *baselines,
                                   const struct outputs *trial, bool divides, bool grown,
                                   struct arena *arena)
{
    struct output_match match = {.grown = grown};
    TABLE_EACH (const struct output_stream, first, baselines->runs[0]->streams) {
        uint64_t key = hash_text(0, first->name), before = match.numbers + match.bytes;
        bool always = first->files;
        struct matching matching = {.stream = table_get(&trial->streams, key),
                                    .baseline = baselines->runs[0],
                                    .trial = trial,
                                    .divides = divides,
                                    .match = &match,
                                    .arena = arena,
                                    .name = arena_strdup(arena, first->name)};
        for (size_t i = 0; i < baselines->count; i++) {
            const struct output_stream *stream = table_get(&baselines->runs[i]->streams, key);
            if (stream)
                matching.streams[matching.count++] = stream;
            always &= stream || baselines->runs[i] == baselines->search;
        }
        if (always && matching.count)
            compare_stream(&matching);
        if (match.numbers + match.bytes > before)
            VEC_PUSH(match.streams, matching.name);
    }
    return match;
}

struct output_match output_match(const struct output_baselines *baselines,
                                 const struct outputs *trial, bool divides, struct arena *arena)
{
    struct output_match match = compare(baselines, trial, divides, false, arena);
    if (!match.difference && match.rearranged && match.numbers < MANY_NUMBERS)
        match.difference =
            arena_printf(arena, "%s has another size than the baseline's", match.rearranged);
    if (!match.difference || !match.starts_alike || match.numbers < MANY_NUMBERS ||
        match.rounded < FEWEST_ROUNDED || match.rounded * BEYOND_FOR_ONE_ROUNDED < match.beyond)
        return match;
    VEC_FREE(match.streams);
    return compare(baselines, trial, divides, true, arena);
}
