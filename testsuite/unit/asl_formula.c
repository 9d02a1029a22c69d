/* Random patterns on random events: a formula must give what the evaluator gives. */
#include "asl_support.h"

#include "asl/formula.h"

#include <ctype.h>

enum { EVENTS = 4, PATTERNS = 6, DEPTH = 4, PROGRAMS = 400, RUNS = 12 };

/* Only `a` and `b` differ between the runs of a formula. */
static const char model[] =
    "EVENT E AT Box { NUMBER a BY events; NUMBER b BY events; NUMBER k BY events;"
    "  BOOL flag BY events; TEXT name BY events; E peer BY events; SETOF E all BY events;"
    "  SETOF NUMBER sizes BY events }"
    "FUNCTION NUMBER gap(E x, NUMBER y) = LET d = x.a - y IN d * d - d;"
    "FUNCTION E later(E x, E y) = IF x.a > y.a THEN x ELSE y;"
    "PATTERN inner(E x) AT x { LET d = x.a - x.b; IN CONDITION: d > 0; VALUE: d }";

/* In a form, $ and a sort's letter is an operand, and a capital letter one that sees the event #
 * which the form binds. @ is any event in sight. A sort's leaves come first. */
static const char *const numbers[] = {"@.a",
                                      "@.b",
                                      "@.a",
                                      "@.b",
                                      "@.k",
                                      "0",
                                      "1",
                                      "2.5",
                                      "1e308",
                                      "$e.a",
                                      "$e.k",
                                      "($n + $n)",
                                      "($n - $n)",
                                      "($n * $n)",
                                      "($n / $n)",
                                      "(-$n)",
                                      "ABS($n)",
                                      "FLOOR($n)",
                                      "SQRT($n)",
                                      "MAX($n, $n)",
                                      "MIN($n, $n, $n)",
                                      "MAX($t -> $n, $t -> $n)",
                                      "MIN($t -> $n, $n)",
                                      "(IF $t THEN $n ELSE $n)",
                                      "(LET # = $e IN $N)",
                                      "(LET v = $n IN v * $n + v)",
                                      "gap($e, $n)",
                                      "inner($e)",
                                      "COUNT($s)",
                                      "SUM(@.sizes)",
                                      "MAX(@.sizes)",
                                      "SUM($N WHERE # IN $s)",
                                      "SUM($N WHERE # IN $s AND $T)",
                                      "AVG($N WHERE # IN $s AND $T)",
                                      "MAX($N WHERE # IN $s)",
                                      "MAX($N WHERE # IN $s AND $T)",
                                      "MIN($N WHERE # IN $s)",
                                      "MIN($N WHERE # IN $s AND $T)",
                                      "COUNT($T WHERE # IN $s)",
                                      "COUNT($N WHERE # IN $s AND $T)",
                                      "COUNT($E WHERE # IN $s)",
                                      "ARGMAX($N BY $N WHERE # IN $s)",
                                      "ARGMIN($N BY $N WHERE # IN $s AND $T)"};
static const char *const truths[] = {"TRUE",
                                     "FALSE",
                                     "@.flag",
                                     "(@.a < @.b)",
                                     "(@.a >= 1)",
                                     "($n < $n)",
                                     "($n <= $n)",
                                     "($n > $n)",
                                     "($n == $n)",
                                     "($n != $n)",
                                     "($t AND $t)",
                                     "($t OR $t)",
                                     "(NOT $t)",
                                     "($t == $t)",
                                     "KNOWN($n)",
                                     "KNOWN($t)",
                                     "KNOWN($e)",
                                     "KNOWN($w)",
                                     "KNOWN($s)",
                                     "($e == $e)",
                                     "($w != $w)",
                                     "CONTAINS($w, $w)",
                                     "(IF $t THEN $t ELSE $t)",
                                     "EXISTS(# IN $s : $T)",
                                     "FORALL(# IN $s : $T)",
                                     "FORALL($T WHERE # IN $s AND $T)"};
static const char *const objects[] = {"@",
                                      "@",
                                      "@.peer",
                                      "$e.peer",
                                      "(IF $t THEN $e ELSE $e)",
                                      "later($e, $e)",
                                      "ARGMAX(# BY $N WHERE # IN $s)",
                                      "ARGMIN($E BY $N WHERE # IN $s AND $T)"};
static const char *const words[] = {"@.name", "\"ab\"", "$e.name", "(IF $t THEN $w ELSE $w)"};
static const char *const sets[] = {"@.all", "@.all", "@.all", "@.all", "@.peer.all", "$e.all"};

static const struct sort {
    char letter;
    const char *const *forms;
    size_t leaves, count;
} sorts[] = {
    {'n', numbers, 9, COUNT_OF(numbers)}, {'t', truths, 5, COUNT_OF(truths)},
    {'e', objects, 3, COUNT_OF(objects)}, {'w', words, 2, COUNT_OF(words)},
    {'s', sets, 5, COUNT_OF(sets)},
};

/* The events in sight are x0 and on. */
static void expand(char **text, const char *form, int depth, size_t in_sight)
{
    for (const char *c = form; *c; c++) {
        if (*c == '@' || *c == '#') {
            xappend(text, "x%zu", *c == '#' ? in_sight : random_below(in_sight));
        } else if (*c != '$') {
            xappend(text, "%c", *c);
        } else {
            const struct sort *sort = sorts;
            for (c++; sort->letter != tolower(*c);)
                sort++;
            expand(text, sort->forms[random_below(depth > 0 ? sort->count : sort->leaves)],
                   depth - 1, in_sight + (*c != sort->letter));
        }
    }
}

static const char *random_pattern(int index)
{
    char *text = xprintf("PATTERN p%d(E x0) AT ", index);
    expand(&text, random_below(8) ? "x0" : "$e", 1, 1);
    expand(&text, random_below(2) ? " { VALUE: $n }\n" : " { CONDITION: $t; VALUE: $n }\n",
           1 + (int)random_below(DEPTH), 1);
    const char *kept = arena_strdup(&memory, text);
    free(text);
    return kept;
}

/* The host's context. */
struct scene {
    const struct asl_program *program;
    struct object *events[EVENTS];
    int a, b;
};

static struct asl_value or_unknown(struct asl_value value)
{
    return random_below(12) ? value : ASL_UNKNOWN;
}

/* Few values, so that ties and zeros are common. The unknown holds NaN, as a formula needs. */
static struct asl_value random_number(void)
{
    static const double values[] = {0, 0, 1, 1, 2, 2.5, 3, 4, 7, -1, -0.1, NAN};
    return asl_number(values[random_below(COUNT_OF(values))]);
}

static void make_up(struct scene *scene)
{
    static const char *const names[] = {"a", "ab", "b"};
    for (size_t i = 0; i < EVENTS; i++)
        scene->events[i] = new_object(scene->program, "E");
    for (size_t i = 0; i < EVENTS; i++) {
        struct object *event = scene->events[i];
        size_t first = random_below(EVENTS);
        struct asl_value sizes[] = {random_number(), random_number()};
        struct asl_set set = {random_below(3), arena_copy(&memory, sizes, sizeof sizes), NULL};
        put(event, "k", random_number());
        put(event, "flag", or_unknown(asl_number((double)random_below(2))));
        put(event, "name", or_unknown(asl_text(names[random_below(COUNT_OF(names))])));
        put(event, "peer", or_unknown(asl_object(scene->events[random_below(EVENTS)])));
        put(event, "sizes", asl_set(arena_copy(&memory, &set, sizeof set)));
        if (random_below(12))
            put_set(event, "all", scene->events + first, random_below(8) ? EVENTS - first : 0);
    }
    scene->a = asl_find_attribute(scene->program, scene->events[0]->class, "a");
    scene->b = asl_find_attribute(scene->program, scene->events[0]->class, "b");
}

static void vary(struct scene *scene)
{
    for (size_t i = 0; i < EVENTS; i++) {
        scene->events[i]->values[scene->a] = random_number();
        scene->events[i]->values[scene->b] = random_number();
    }
}

static struct asl_value read_event(void *context, const void *object, int attribute)
{
    (void)context;
    return ((const struct object *)object)->values[attribute];
}

static const double *locate(void *context, const void *object, int attribute)
{
    const struct scene *scene = context;
    const struct object *event = object;
    return attribute == scene->a || attribute == scene->b ? &event->values[attribute].number : NULL;
}

/* The pattern's sum over the events that it places at the first; NaN if that is unknown. */
static double evaluated(const struct asl_pattern *pattern, const struct asl_host *host)
{
    const struct scene *scene = host->context;
    double sum = 0;
    for (size_t i = 0; i < EVENTS; i++) {
        const void *event = scene->events[i];
        struct asl_value at = asl_eval(scene->program, &pattern->at, event, host),
                         holds = asl_eval(scene->program, &pattern->condition, event, host),
                         value = asl_eval(scene->program, &pattern->value, event, host);
        if (at.known && at.object == scene->events[0] && (!holds.known || asl_true(holds)))
            sum += holds.known && value.known ? value.number : NAN;
    }
    return isfinite(sum) ? sum : NAN;
}

static const double *add(struct asl_formula *formula, const struct scene *scene,
                         const struct asl_pattern *pattern)
{
    return asl_formula_add(formula, pattern, (const void *const *)scene->events, EVENTS,
                           scene->events[0]);
}

struct tally {
    int declined, unknown, zero, other;
};

/* All the patterns go into one formula, so that they share its gates. */
static void compare(const char *const *texts, struct tally *tally)
{
    const char *text = model;
    for (int i = 0; i < PATTERNS; i++)
        text = PRINT("%s%s", text, texts[i]);
    struct asl_program *program = compile_text(text);
    const struct asl_pattern *patterns = program->patterns + program->pattern_count - PATTERNS;
    struct scene scene = {.program = program};
    struct asl_host host = {.read = read_event, .context = &scene, .scratch = &memory};
    make_up(&scene);
    struct asl_formula *formula = asl_formula_create(program, &host, locate);
    const double *results[PATTERNS];
    for (int i = 0; i < PATTERNS; i++)
        results[i] = add(formula, &scene, &patterns[i]);
    asl_formula_finish(formula);
    for (int run = 0; run < RUNS; run++) {
        vary(&scene);
        asl_formula_run(formula);
        for (int i = 0; i < PATTERNS; i++) {
            if (!results[i]) {
                tally->declined++;
                continue;
            }
            double expected = evaluated(&patterns[i], &host);
            if (isnan(expected) ? !isnan(*results[i]) : *results[i] != expected)
                fail_msg("%sis %g, not %g", texts[i], *results[i], expected);
            assert_true(expected == 0 || !asl_formula_is_zero(formula, results[i]));
            ++*(isnan(expected) ? &tally->unknown : expected == 0 ? &tally->zero : &tally->other);
        }
    }
    asl_formula_destroy(formula);
    asl_program_destroy(program);
}

TEST(formulas_agree_with_the_evaluator)
{
    struct tally tally = {0};
    for (int round = 0; round < PROGRAMS; round++) {
        const char *texts[PATTERNS];
        for (int i = 0; i < PATTERNS; i++)
            texts[i] = random_pattern(i);
        compare(texts, &tally);
        arena_reset(&memory);
    }
    int tenth = PROGRAMS * PATTERNS * RUNS / 10;
    assert_true(tally.unknown > tenth && tally.zero > tenth && tally.other > tenth);
    assert_true(tally.declined < tenth);
}

TEST(a_pattern_beyond_a_formula_is_declined_and_spoils_no_other)
{
    static const char *const values[] = {
        "STDEV(y.a WHERE y IN x.all)",
        "UNIQUE(x.all).a",
        "COUNT({y.a WHERE y IN x.all})",
        "IF \"{x.a}\" == \"1\" THEN 1 ELSE 0",
        "SUM(y.a WHERE y IN later(x, x.peer).all)",
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct asl_program *program =
            compile_text(PRINT("%s PATTERN p(E x) AT x { VALUE: %s }", model, values[i]));
        struct scene scene = {.program = program};
        struct asl_host host = {.read = read_event, .context = &scene, .scratch = &memory};
        make_up(&scene);
        put(scene.events[0], "peer", asl_object(scene.events[1]));
        struct asl_formula *formula = asl_formula_create(program, &host, locate);
        assert_null(add(formula, &scene, &program->patterns[1]));
        const double *inner = add(formula, &scene, &program->patterns[0]);
        asl_formula_finish(formula);
        put(scene.events[0], "a", asl_number(5));
        put(scene.events[0], "b", asl_number(2));
        asl_formula_run(formula);
        assert_true(inner && *inner == 3);
        asl_formula_destroy(formula);
        asl_program_destroy(program);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(formulas_agree_with_the_evaluator),
        CASE(a_pattern_beyond_a_formula_is_declined_and_spoils_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
