/* The grammar. Built-in functions, types and clauses are plain names here, and most keywords are
 * names too outside their own places. The tree lives in an arena, so nothing needs a destructor. */

%require "3.6"
%define api.prefix {asl_yy}
%define api.token.prefix {TOKEN_}
%define api.pure full
%define api.value.type union
%define api.location.type {struct span}
%define parse.error custom
%define parse.lac full
%locations
%expect 0
%param {struct parser *parser}

%code requires {
#include "asl/syntax.h"
}

%code {
#include "asl/code.h"

#define YYMAXDEPTH (10 * ASL_MAX_DEPTH)
#define YYLLOC_DEFAULT(whole, parts, count) \
    ((whole) = (struct span){YYRHSLOC(parts, (count) ? 1 : 0).first, YYRHSLOC(parts, count).last})

#define NEW(type, ...) \
    ((type *)arena_copy(&parser->syntax->arena, &(type){__VA_ARGS__}, sizeof(type)))
#define EXPR(kind, where, ...) NEW(struct expr, EXPR_##kind, where, __VA_ARGS__)
#define BINARY(where, left, operator, right) \
    EXPR(BINARY, where, .token = operator.first, .a = left, .b = right)
#define ITEM(...) NEW(struct item, __VA_ARGS__)
#define DECLARATION(kind, ...) NEW(struct declaration, DECLARE_##kind, __VA_ARGS__)
#define EMPTY ((struct list){0})

static struct list join(struct list a, struct list b)
{
    if (!a.first || !b.first)
        return a.first ? a : b;
    a.last->next = b.first;
    return (struct list){a.first, b.last, a.count + b.count};
}

static struct list append(struct list list, struct item *item)
{
    return join(list, (struct list){item, item, 1});
}

/* A token's value is its location. */
static int yylex(ASL_YYSTYPE *value, struct span *span, struct parser *parser)
{
    (void)value;
    if (parser->query) {
        parser->query = false;
        parser->current = span->first = span->last = parser->next;
        return TOKEN_QUERY;
    }
    parser->current = span->first = span->last = parser->next;
    parser->next += parser->current->code != TOKEN_END;
    return parser->current->code;
}

/* Syntax errors go elsewhere: this is called when the stack is full. */
static void yyerror(const struct span *span, struct parser *parser, const char *message)
{
    (void)span, (void)message;
    asl_report(parser->messages, parser->current, ASL_TOO_DEEP, ASL_MAX_DEPTH);
}
}

%token END 0 "the end of the file"
%token NAME "a name" NUMBER "a number" LABEL "a label" MISTAKE "a mistake"
%token QUERY "a query"
%token OPEN_TEXT "a text" CLOSE_TEXT "the end of the text" CHARACTERS "characters"
%token OPEN_PLACEHOLDER "a placeholder" CLOSE_PLACEHOLDER "the placeholder's '}'" AS_PERCENT "':%'"
%token EQUAL "'=='" UNEQUAL "'!='" AT_MOST "'<='" AT_LEAST "'>='" ARROW "'->'"
/* parse.c relies on the order: reserved words, those that start a declaration, the others. */
%token AND OR NOT IF THEN ELSE LET IN WHERE TRUE FALSE SETOF
%token CLASS EXTEND EVENT ENUM GLOBAL CONST FUNCTION PATTERN FIGURE PROPERTY
%token TEMPLATE TEST IMPORT OVERRIDE DISABLE OBSERVATION
%token EXTENDS REFINES FAMILY AT BY

%precedence ELSE IN
%left OR
%precedence LABEL
%left AND
%precedence NOT
%nonassoc EQUAL UNEQUAL '<' '>' AT_MOST AT_LEAST
%left '+' '-'
%left '*' '/'
%precedence NEGATIVE

%type <struct declaration *> declaration property lineage block query
%type <const struct token *> name word parent place family plain_text
%type <struct type_name> type
%type <struct list> attributes attribute_list members parameters parameter_list lets bindings let
%type <struct list> clauses clause_list arguments argument_list text parts
%type <struct list> settings companions facts fact_list givens given_list
%type <struct item *> attribute parameter binding clause part setting fact given
%type <struct expr *> expr guarded operand
%type <struct range *> range

%%

source: file | QUERY query { VEC_PUSH(parser->syntax->declarations, *$2); };

query
    : expr                      { $$ = DECLARATION(QUERY, .name = @1.first, .value = $1); }
    | name name ':' expr
        { struct item *subject = ITEM(.type = {@1, false}, .name = $2);
          $$ = DECLARATION(QUERY, .name = $2, .parameters = append(EMPTY, subject), .value = $4); }
    ;

file
    : %empty
    | file ';'                  { parser->start = @2.last + 1; }
    | file declaration          {
        $2->doc = @2.first->doc;
        VEC_PUSH(parser->syntax->declarations, *$2);
        parser->start = @2.last + 1;
    }
    ;

declaration
    : CLASS name parent '{' attributes '}'
        { $$ = DECLARATION(CLASS, .name = $2, .parent = $3, .items = $5); }
    | EXTEND name '{' attributes '}'
        { $$ = DECLARATION(EXTENSION, .name = $2, .items = $4); }
    | EVENT name parent place '{' attributes '}'
        { $$ = DECLARATION(EVENT, .name = $2, .parent = $3, .place = $4, .items = $6); }
    | ENUM name '{' members end_of_members
        { $$ = DECLARATION(ENUM, .name = $2, .items = $4); }
    | GLOBAL type name ';'
        { $$ = DECLARATION(GLOBAL, .type = $2, .name = $3); }
    | CONST type name '=' expr ';'
        { $$ = DECLARATION(CONST, .type = $2, .name = $3, .value = $5); }
    | FUNCTION type name '(' parameters ')' '=' expr ';'
        { $$ = DECLARATION(FUNCTION, .type = $2, .name = $3, .parameters = $5, .value = $8); }
    | PATTERN name '(' parameter ')' AT expr block
        { $$ = DECLARATION(PATTERN, .name = $2, .parameters = append(EMPTY, $4), .value = $7,
                           .lets = $8->lets, .items = $8->items); }
    | FIGURE name '(' parameter ')' IN name block
        { $$ = DECLARATION(FIGURE, .name = $2, .parameters = append(EMPTY, $4), .section = $7,
                           .lets = $8->lets, .items = $8->items); }
    | TEMPLATE name '(' parameters ')' block
        { $$ = DECLARATION(TEMPLATE, .name = $2, .parameters = $4, .lets = $6->lets,
                           .items = $6->items); }
    | TEST plain_text '{' facts '}'
        { $$ = DECLARATION(TEST, .name = $2, .items = $4); }
    | IMPORT plain_text ';'
        { $$ = DECLARATION(IMPORT, .name = $2); }
    | OVERRIDE name '=' expr ';'
        { $$ = DECLARATION(OVERRIDE, .name = $2, .value = $4); }
    | DISABLE members ';'
        { $$ = DECLARATION(DISABLING, .name = @1.first, .items = $2); }
    | property
    | OBSERVATION property      { $$ = $2; $$->observation = true; }
    ;

property
    : PROPERTY name '(' parameter ')' lineage block
        { $$ = DECLARATION(PROPERTY, .name = $2, .parameters = append(EMPTY, $4),
                           .parent = $6->parent, .family = $6->family, .lets = $7->lets,
                           .items = $7->items); }
    | PROPERTY name '(' parameter ')' lineage '=' name '(' arguments ')' ';'
        { struct span call = {$8, @11.last};
          $$ = DECLARATION(PROPERTY, .name = $2, .parameters = append(EMPTY, $4),
                           .parent = $6->parent, .family = $6->family,
                           .value = EXPR(CALL, call, .token = $8, .items = $10)); }
    ;

lineage
    : %empty                    { $$ = DECLARATION(PROPERTY, .parent = NULL); }
    | REFINES name              { $$ = DECLARATION(PROPERTY, .parent = $2); }
    | family                    { $$ = DECLARATION(PROPERTY, .family = $1); }
    | REFINES name family       { $$ = DECLARATION(PROPERTY, .parent = $2, .family = $3); }
    | family REFINES name       { $$ = DECLARATION(PROPERTY, .family = $1, .parent = $3); }
    ;
family: FAMILY name { $$ = $2; } | FAMILY plain_text { $$ = $2; };
plain_text: OPEN_TEXT CHARACTERS CLOSE_TEXT { $$ = @2.first; };

parent: %empty { $$ = NULL; } | EXTENDS name { $$ = $2; };
place: %empty { $$ = NULL; } | AT name { $$ = $2; };

attributes: %empty { $$ = EMPTY; } | attribute_list | attribute_list ';';
attribute_list
    : attribute                     { $$ = append(EMPTY, $1); }
    | attribute_list ';' attribute  { $$ = append($1, $3); }
    ;
attribute
    : type word BY word
        { $$ = ITEM(.type = $1, .name = $2, .measurement = $4, .doc = @1.first->doc); }
    | type word BY word plain_text
        { $$ = ITEM(.type = $1, .name = $2, .measurement = $4, .argument = $5,
                    .doc = @1.first->doc); }
    ;

members
    : name                      { $$ = append(EMPTY, ITEM(.name = $1)); }
    | members ',' name          { $$ = append($1, ITEM(.name = $3)); }
    ;
end_of_members: '}' | ',' '}' | ';' '}';

parameters: %empty { $$ = EMPTY; } | parameter_list;
parameter_list
    : parameter                     { $$ = append(EMPTY, $1); }
    | parameter_list ',' parameter  { $$ = append($1, $3); }
    ;
parameter: type name            { $$ = ITEM(.type = $1, .name = $2); };

type
    : dimension                 { $$ = (struct type_name){@1, false}; }
    | SETOF dimension           { $$ = (struct type_name){@2, true}; }
    ;
dimension: soft_word | dimension '*' soft_word | dimension '/' soft_word;

block: '{' lets clauses '}'     { $$ = DECLARATION(PROPERTY, .lets = $2, .items = $3); };

lets: %empty { $$ = EMPTY; } | lets let IN { $$ = join($1, $2); };
let: bindings | bindings ';';
bindings
    : LET binding               { $$ = append(EMPTY, $2); }
    | bindings ';' binding      { $$ = append($1, $3); }
    | bindings ';' LET binding  { $$ = append($1, $4); }
    ;
binding: name '=' expr          { $$ = ITEM(.name = $1, .value = $3); };

clauses: %empty { $$ = EMPTY; } | clause_list | clause_list ';';
clause_list
    : clause                    { $$ = append(EMPTY, $1); }
    | clause_list ';' clause    { $$ = append($1, $3); }
    ;
clause
    : name ':' guarded          { $$ = ITEM(.name = $1, .value = $3); }
    | name ':' settings
        { $$ = ITEM(.name = $1, .value = EXPR(SETTINGS, @3, .token = @3.first, .items = $3)); }
    ;
settings
    : setting                   { $$ = append(EMPTY, $1); }
    | settings ',' setting      { $$ = append($1, $3); }
    ;
setting
    : name IN '{' argument_list '}' companions
        { $$ = ITEM(.name = $1, .parts = $4, .value = EXPR(SETTINGS, @$, .items = $6)); }
    ;
companions
    : %empty                            { $$ = EMPTY; }
    | companions AND name               { $$ = append($1, ITEM(.name = $3)); }
    | companions AND name '=' operand   { $$ = append($1, ITEM(.name = $3, .value = $5)); }
    ;

/* A test's made-up objects and its expectations. */
facts: %empty { $$ = EMPTY; } | fact_list clause { $$ = append($1, $2); } | fact_list;
facts: clause { $$ = append(EMPTY, $1); };
fact_list
    : fact                      { $$ = append(EMPTY, $1); }
    | fact_list fact            { $$ = append($1, $2); }
    ;
fact
    : clause ';'
    | name name '{' givens end_of_object
        { $$ = ITEM(.type = {@1, false}, .name = $2, .parts = $4); }
    ;
end_of_object: '}' | '}' ';';
givens: %empty { $$ = EMPTY; } | given_list | given_list ';';
given_list
    : given                     { $$ = append(EMPTY, $1); }
    | given_list ';' given      { $$ = append($1, $3); }
    ;
given
    : word '=' expr                 { $$ = ITEM(.name = $1, .value = $3); }
    | word '=' '{' arguments '}'    { $$ = ITEM(.name = $1, .parts = $4); }
    ;

guarded
    : expr
    | expr ARROW expr           { $$ = EXPR(GUARD, @$, .token = @2.first, .a = $1, .b = $3); }
    ;

expr
    : operand
    | IF expr THEN expr ELSE expr
        { $$ = EXPR(IF, @$, .token = @1.first, .a = $2, .b = $4, .c = $6); }
    | let IN expr               { $$ = EXPR(LET, @$, .token = @1.first, .items = $1, .a = $3); }
    | LABEL soft_word ')' expr %prec LABEL { $$ = EXPR(LABEL, @$, .token = @2.first, .a = $4); }
    | NOT expr                  { $$ = EXPR(UNARY, @$, .token = @1.first, .a = $2); }
    | '-' expr %prec NEGATIVE   { $$ = EXPR(UNARY, @$, .token = @1.first, .a = $2); }
    | expr OR expr              { $$ = BINARY(@$, $1, @2, $3); }
    | expr AND expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr EQUAL expr           { $$ = BINARY(@$, $1, @2, $3); }
    | expr UNEQUAL expr         { $$ = BINARY(@$, $1, @2, $3); }
    | expr '<' expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr '>' expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr AT_MOST expr         { $$ = BINARY(@$, $1, @2, $3); }
    | expr AT_LEAST expr        { $$ = BINARY(@$, $1, @2, $3); }
    | expr '+' expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr '-' expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr '*' expr             { $$ = BINARY(@$, $1, @2, $3); }
    | expr '/' expr             { $$ = BINARY(@$, $1, @2, $3); }
    ;

operand
    : NUMBER                    { $$ = EXPR(NUMBER, @$, .token = @1.first); }
    | TRUE                      { $$ = EXPR(TRUTH, @$, .token = @1.first); }
    | FALSE                     { $$ = EXPR(TRUTH, @$, .token = @1.first); }
    | name                      { $$ = EXPR(NAME, @$, .token = $1); }
    | text                      { $$ = EXPR(TEXT, @$, .token = @1.first, .items = $1); }
    | '(' expr ')'              { $$ = $2; $$->span = @$; }
    | operand '.' word          { $$ = EXPR(ATTRIBUTE, @$, .token = $3, .a = $1); }
    | '{' expr WHERE range '}'  { $$ = EXPR(SET, @$, .token = @1.first, .a = $2, .range = $4); }
    | name '(' arguments ')'    { $$ = EXPR(CALL, @$, .token = $1, .items = $3); }
    | name '(' range ':' expr ')'
        { $$ = EXPR(AGGREGATE, @$, .token = $1, .a = $5, .range = $3); }
    | name '(' expr WHERE range ')'
        { $$ = EXPR(AGGREGATE, @$, .token = $1, .a = $3, .range = $5); }
    | name '(' expr BY expr WHERE range ')'
        { $$ = EXPR(AGGREGATE, @$, .token = $1, .a = $3, .b = $5, .range = $7); }
    ;

range
    : name IN operand           { $$ = NEW(struct range, $1, $3, NULL); }
    | name IN operand AND expr  { $$ = NEW(struct range, $1, $3, $5); }
    ;

arguments: %empty { $$ = EMPTY; } | argument_list;
argument_list
    : guarded                   { $$ = append(EMPTY, ITEM(.value = $1)); }
    | argument_list ',' guarded { $$ = append($1, ITEM(.value = $3)); }
    ;

text
    : OPEN_TEXT parts CLOSE_TEXT        { $$ = $2; }
    | text OPEN_TEXT parts CLOSE_TEXT   { $$ = join($1, $3); }
    ;
parts: %empty { $$ = EMPTY; } | parts part { $$ = append($1, $2); };
part
    : CHARACTERS                                { $$ = ITEM(.name = @1.first); }
    | OPEN_PLACEHOLDER expr CLOSE_PLACEHOLDER   { $$ = ITEM(.value = $2); }
    | OPEN_PLACEHOLDER expr AS_PERCENT CLOSE_PLACEHOLDER
        { $$ = ITEM(.value = EXPR(PERCENT, @2, .token = @3.first, .a = $2)); }
    ;

name: soft_word { $$ = @1.first; };
word: name | reserved_word { $$ = @1.first; };

soft_word
    : NAME | CLASS | EVENT | ENUM | GLOBAL | CONST | FUNCTION | PATTERN | PROPERTY | OBSERVATION
    | FIGURE | EXTEND | EXTENDS | REFINES | FAMILY | AT | BY
    | TEMPLATE | TEST | IMPORT | OVERRIDE | DISABLE
    ;
reserved_word: AND | OR | NOT | IF | THEN | ELSE | LET | IN | WHERE | TRUE | FALSE | SETOF;

%%

static int yyreport_syntax_error(const yypcontext_t *context, struct parser *parser)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(symbols[i]);
    asl_report_unexpected(parser, names, count);
    return 0;
}
