/* Random expressions: printed with few parentheses, they must parse to the same tree, and evaluate
 * as a plain reference does, in which NaN is the unknown. */
#include "asl_support.h"

#include "asl/syntax.h"

enum form {
    OR,
    AND,
    NOT,
    LESS,
    AT_LEAST,
    EQUAL,
    KNOWN,
    EXISTS,
    FORALL, /* truths */
    PLUS,
    MINUS,
    TIMES,
    OVER,
    NEGATIVE,
    LARGER,
    IF,
    LET,
    SUM,
    LEAST,
    BEST, /* numbers */
    FORMS,
    CONSTANT,
    VARIABLE,
};

enum { ITEMS = 3, DEPTH = 5, TIGHTEST = 8 };

/* In `text`, a digit is an operand, # the variable that the form binds, and @ the set. Of the
 * operands, t is a truth and n a number; capitals see the variable. An operand whose precedence is
 * below its digit in `needs` gets parentheses. */
static const struct {
    const char *text, *operands;
    int precedence;
    const char *needs;
} forms[] = {
    [OR] = {"0 OR 1", "tt", 1, "12"},
    [AND] = {"0 AND 1", "tt", 2, "23"},
    [NOT] = {"NOT 0", "t", 3, "3"},
    [LESS] = {"0 < 1", "nn", 4, "55"},
    [AT_LEAST] = {"0 >= 1", "nn", 4, "55"},
    [EQUAL] = {"0 == 1", "nn", 4, "55"},
    [KNOWN] = {"KNOWN(0)", "n", TIGHTEST, "0"},
    [EXISTS] = {"EXISTS(# IN @ : 0)", "T", TIGHTEST, "0"},
    [FORALL] = {"FORALL(# IN @ : 0)", "T", TIGHTEST, "0"},
    [PLUS] = {"0 + 1", "nn", 5, "56"},
    [MINUS] = {"0 - 1", "nn", 5, "56"},
    [TIMES] = {"0 * 1", "nn", 6, "67"},
    [OVER] = {"0 / 1", "nn", 6, "67"},
    [NEGATIVE] = {"- 0", "n", 7, "7"},
    [LARGER] = {"MAX(0, 1)", "nn", TIGHTEST, "00"},
    [IF] = {"IF 0 THEN 1 ELSE 2", "tnn", 0, "000"},
    [LET] = {"LET # = 0 IN 1", "nN", 0, "00"},
    [SUM] = {"SUM(0 WHERE # IN @ AND 1)", "NT", TIGHTEST, "00"},
    [LEAST] = {"MIN(0 WHERE # IN @ AND 1)", "NT", TIGHTEST, "00"},
    [BEST] = {"ARGMAX(0 BY 2 WHERE # IN @ AND 1)", "NTN", TIGHTEST, "000"},
};

/* The set `all` holds these, and `u` is unknown. */
static const double items[ITEMS] = {2, 8, 6};

struct tree {
    enum form form;
    int variable; /* that it is or binds */
    double value;
    const char *leaf;
    struct tree *operands[3];
};

static void make_leaf(struct tree *tree, bool truth, int variables)
{
    static const struct {
        const char *text;
        double value;
    } leaves[] = {{"TRUE", 1},  {"FALSE", 0}, {"0", 0},  {"1", 1},
                  {"2.5", 2.5}, {"6", 6},     {"u", NAN}};
    size_t pick = truth ? random_below(2) : 2 + random_below(COUNT_OF(leaves) - 2);
    *tree = (struct tree){CONSTANT, .value = leaves[pick].value, .leaf = leaves[pick].text};
    if (!truth && variables && random_below(3)) {
        int variable = (int)random_below((size_t)variables);
        *tree = (struct tree){VARIABLE, variable, .leaf = PRINT("x%d", variable)};
    }
}

static struct tree *grow(bool truth, int depth, int variables)
{
    struct tree *tree = arena_alloc(&memory, sizeof *tree);
    if (depth == 0 || random_below(8) == 0) {
        make_leaf(tree, truth, variables);
        return tree;
    }
    tree->form = (enum form)(truth ? random_below(PLUS) : PLUS + random_below(FORMS - PLUS));
    tree->variable = variables;
    const char *operands = forms[tree->form].operands;
    for (int i = 0; operands[i]; i++)
        tree->operands[i] = grow(operands[i] == 't' || operands[i] == 'T', depth - 1,
                                 variables + (operands[i] == 'T' || operands[i] == 'N'));
    return tree;
}

static void print_tree(char **text, const struct tree *tree, int needed, bool all_parentheses)
{
    if (tree->leaf) {
        xappend(text, "%s", tree->leaf);
        return;
    }
    bool parentheses = all_parentheses || forms[tree->form].precedence < needed;
    xappend(text, "%s", parentheses ? "(" : "");
    for (const char *c = forms[tree->form].text; *c; c++) {
        if (*c >= '0' && *c <= '2')
            print_tree(text, tree->operands[*c - '0'], forms[tree->form].needs[*c - '0'] - '0',
                       all_parentheses);
        else if (*c == '#')
            xappend(text, "x%d", tree->variable);
        else if (*c == '@')
            xappend(text, "all");
        else
            xappend(text, "%c", *c);
    }
    xappend(text, "%s", parentheses ? ")" : "");
}

static const char *text_of(const struct tree *tree, bool all_parentheses)
{
    char *text = NULL;
    print_tree(&text, tree, 0, all_parentheses);
    const char *kept = arena_strdup(&memory, text);
    free(text);
    return kept;
}

/* A parsed expression with all its parentheses. */
static const char *unparse(const struct expr *e)
{
    const char *token = e->token->text;
    const struct item *first = e->items.first;
    switch (e->kind) {
    case EXPR_UNARY:
        return PRINT("(%s %s)", token, unparse(e->a));
    case EXPR_BINARY:
        return PRINT("(%s %s %s)", unparse(e->a), token, unparse(e->b));
    case EXPR_IF:
        return PRINT("(IF %s THEN %s ELSE %s)", unparse(e->a), unparse(e->b), unparse(e->c));
    case EXPR_LET:
        return PRINT("(LET %s = %s IN %s)", first->name->text, unparse(first->value),
                     unparse(e->a));
    case EXPR_CALL:
        return PRINT("(%s(%s%s))", token, unparse(first->value),
                     first->next ? PRINT(", %s", unparse(first->next->value)) : "");
    case EXPR_AGGREGATE:
        break;
    default:
        return token;
    }
    const char *range = PRINT("%s IN %s", e->range->variable->text, unparse(e->range->set));
    if (!e->range->filter)
        return PRINT("(%s(%s : %s))", token, range, unparse(e->a));
    return PRINT("(%s(%s%s WHERE %s AND %s))", token, unparse(e->a),
                 e->b ? PRINT(" BY %s", unparse(e->b)) : "", range, unparse(e->range->filter));
}

TEST(printed_trees_parse_to_themselves)
{
    for (int round = 0; round < 1000; round++) {
        const struct tree *tree = grow(round % 2, DEPTH, 0);
        const char *text = PRINT("CONST T c = %s;", text_of(tree, false));
        struct messages messages = {0};
        struct syntax syntax = {0};
        struct file file = {0};
        assert_int_equal(
            asl_open_file(&file, &(struct asl_source){"", text, strlen(text), ASL_USER}, &messages),
            0);
        asl_parse(&syntax, &file, &messages);
        assert_int_equal(messages.list.count, 0);
        assert_string_equal(unparse(syntax.declarations.items[0].value), text_of(tree, true));
        asl_free_syntax(&syntax);
        asl_close_file(&file);
        arena_reset(&memory);
    }
}

static double both(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static double either(double a, double b)
{
    return 1 - both(1 - a, 1 - b);
}

static double reference(const struct tree *tree, double *variables);

static double reference_loop(const struct tree *tree, double *variables)
{
    double result = tree->form == FORALL, best = -INFINITY;
    bool empty = true;
    for (int i = 0; i < ITEMS; i++) {
        variables[tree->variable] = items[i];
        double value = reference(tree->operands[0], variables);
        if (!tree->operands[1]) {
            result = tree->form == EXISTS ? either(result, value) : both(result, value);
            continue;
        }
        double passes = reference(tree->operands[1], variables);
        double key = tree->form == BEST ? reference(tree->operands[2], variables) : -value;
        if (passes == 0)
            continue;
        if (isnan(passes) || isnan(key))
            return NAN;
        if (tree->form == SUM) {
            result += value;
        } else if (key > best) {
            best = key;
            result = value;
        }
        empty = false;
    }
    return empty && (tree->form == LEAST || tree->form == BEST) ? NAN : result;
}

static double reference(const struct tree *tree, double *variables)
{
    if (tree->leaf)
        return tree->form == VARIABLE ? variables[tree->variable] : tree->value;
    if (strchr(forms[tree->form].text, '@'))
        return reference_loop(tree, variables);
    double a = reference(tree->operands[0], variables);
    variables[tree->variable] = a;
    double b = tree->operands[1] ? reference(tree->operands[1], variables) : 0;
    double c = tree->operands[2] ? reference(tree->operands[2], variables) : 0;
    bool known = !isnan(a) && !isnan(b);
    const double results[FORMS] = {
        [OR] = either(a, b),
        [AND] = both(a, b),
        [NOT] = 1 - a,
        [LESS] = known ? (double)(a < b) : NAN,
        [AT_LEAST] = known ? (double)(a >= b) : NAN,
        [EQUAL] = known ? (double)(a == b) : NAN,
        [KNOWN] = known,
        [PLUS] = a + b,
        [MINUS] = a - b,
        [TIMES] = a * b,
        [OVER] = b == 0 ? NAN : a / b,
        [NEGATIVE] = -a,
        [LARGER] = known ? fmax(a, b) : NAN,
        [IF] = isnan(a) ? NAN
               : a != 0 ? b
                        : c,
        [LET] = b,
    };
    return results[tree->form];
}

TEST(evaluation_agrees_with_the_reference)
{
    int known = 0, unknown = 0;
    for (int round = 0; round < 1500; round++) {
        bool truth = round % 2;
        const struct tree *tree = grow(truth, DEPTH, 0);
        const char *text = text_of(tree, false);
        struct asl_program *program =
            compile_text(PRINT("PROPERTY P(Box b) { LET u = b.u; all = {i.n WHERE i IN b.items} IN "
                               "CONDITION: %s; SEVERITY: %s }",
                               truth ? text : "TRUE", truth ? "0" : text));
        const struct asl_property *property = last_property(program);
        struct asl_value value =
            evaluate(truth ? &property->condition : &property->severity, new_box(program));
        double variables[DEPTH + 1] = {0}, expected = reference(tree, variables);
        if (value.known ? value.number != expected : !isnan(expected))
            fail_msg("%s is %g, not %g", text, value.known ? value.number : NAN, expected);
        ++*(value.known ? &known : &unknown);
        asl_program_destroy(program);
        arena_reset(&memory);
    }
    assert_true(known > 100 && unknown > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(printed_trees_parse_to_themselves),
                                       CASE(evaluation_agrees_with_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
