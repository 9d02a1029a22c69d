/* Turns a whole file into an array of tokens. A text is several tokens, so that the expressions in
 * its placeholders are scanned in place and keep their columns. */

%top{
#include "asl/parser.h"
#include "base/bytes.h"

#include <math.h>
#include <string.h>

struct scan {
    struct file *file;
    struct arena *arena;
    struct token here; /* the position of the current match */
    struct bytes doc;
    int texts;         /* that are open */
    size_t outer_text; /* the index of the token that opened the first of them */
};
}

%{
static void step(struct scan *scan, int size);
static struct token *add(struct scan *scan, int code);
static void add_mistake(struct scan *scan, const char *message);
static void add_number(struct scan *scan);
static void add_doc(struct scan *scan);
static void abandon_text(struct scan *scan);
static bool ends_in_keyword(const char *text);

#define YY_USER_ACTION step(yyextra, yyleng);
#define KEEP(length) do { yyless(length); yyextra->here.size = yyleng; } while (0)
#define ADD(code) add(yyextra, code)
#define MISTAKE(...) add_mistake(yyextra, arena_printf(yyextra->arena, __VA_ARGS__))
#define NOT_UTF8 "this is not UTF-8; save the file as UTF-8 text"
%}

%option reentrant prefix="asl_yy" extra-type="struct scan *"
%option 8bit stack never-interactive warn nodefault noyywrap noinput nounput noyy_top_state

%x TEXT
%s PLACEHOLDER BRACES

TAIL    [\x80-\xbf]
WIDE3   \xe0[\xa0-\xbf]{TAIL}|\xed[\x80-\x9f]{TAIL}|[\xe1-\xec\xee\xef]{TAIL}{2}
WIDE4   \xf0[\x90-\xbf]{TAIL}{2}|\xf4[\x80-\x8f]{TAIL}{2}|[\xf1-\xf3]{TAIL}{3}
WIDE    [\xc2-\xdf]{TAIL}|{WIDE3}|{WIDE4}
/* With the no-break spaces that come from word processors and web pages, and the byte-order marks
 * that joining files leaves. */
BLANK   [ \t\f\v]|\xc2\xa0|\xe2\x80\xaf|\xef\xbb\xbf
WORD    [A-Za-z_][A-Za-z0-9_]*
NUMBER  ([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?
MICRO   \xc2\xb5|\xce\xbc

%%

<TEXT,PLACEHOLDER,BRACES>\n { abandon_text(yyextra); BEGIN(INITIAL); }
<TEXT,PLACEHOLDER,BRACES><<EOF>> { abandon_text(yyextra); return 0; }

<TEXT>{
    ([^"{}\\\n\x80-\xff]|{WIDE})+ ADD(TOKEN_CHARACTERS);
    "{{"|"}}"|\\["\\]   { struct token *token = ADD(TOKEN_CHARACTERS); token->text++; }
    \\                  MISTAKE("a backslash in a text stands before \" or \\");
    "}"                 MISTAKE("this '}' closes no placeholder; write '}}' for a brace");
    "{"                 { ADD(TOKEN_OPEN_PLACEHOLDER); yy_push_state(PLACEHOLDER, yyscanner); }
    \"                  { ADD(TOKEN_CLOSE_TEXT); yyextra->texts--; yy_pop_state(yyscanner); }
    .                   MISTAKE(NOT_UTF8);
}

<PLACEHOLDER>":"{BLANK}*"%" ADD(TOKEN_AS_PERCENT);
<PLACEHOLDER>"}"        { ADD(TOKEN_CLOSE_PLACEHOLDER); yy_pop_state(yyscanner); }
<PLACEHOLDER,BRACES>"{" { ADD('{'); yy_push_state(BRACES, yyscanner); }
<BRACES>"}"             { ADD('}'); yy_pop_state(yyscanner); }

\" {
    if (yyextra->texts++ == 0)
        yyextra->outer_text = yyextra->file->tokens.count;
    ADD(TOKEN_OPEN_TEXT);
    yy_push_state(TEXT, yyscanner);
}

({BLANK})+|\n           ;
"////".*                ;
"///"([^\n\x80-\xff]|{WIDE})* add_doc(yyextra);
"///".*                 MISTAKE(NOT_UTF8);
"//".*                  ;
"/*"([^*]|"*"+[^*/])*"*"+"/" ;
"/*"([^*]|"*"+[^*/])*"*"* MISTAKE("this comment is not closed");

{NUMBER}                add_number(yyextra);
{NUMBER}{BLANK}*("%"|{MICRO}?{WORD}) {
    char *end;
    strtod(yytext, &end);
    if (ends_in_keyword(end))
        KEEP((int)(end - yytext));
    add_number(yyextra);
}

{WORD}                  ADD(asl_word_code(yytext));
"=="                    ADD(TOKEN_EQUAL);
"!="                    ADD(TOKEN_UNEQUAL);
"<="                    ADD(TOKEN_AT_MOST);
">="                    ADD(TOKEN_AT_LEAST);
"->"                    ADD(TOKEN_ARROW);
[-+*/<>=(){}.,:;]       ADD(yytext[0]);

"&&"                    MISTAKE("write AND for '&&'");
"||"                    MISTAKE("write OR for '||'");
"!"                     MISTAKE("write NOT for '!'");
"<>"                    MISTAKE("write '!=' for '<>'");
"#"                     MISTAKE("a comment starts with '//', not '#'");
"'"|\xe2\x80[\x98-\x9e] MISTAKE("a text stands between plain double quotes");
[^\n\x80-\xff]|{WIDE}   MISTAKE("'%s' has no meaning here", yytext);
.                       MISTAKE(NOT_UTF8);

%%

static void step(struct scan *scan, int size)
{
    struct token *here = &scan->here;
    asl_advance(&here->line, &here->column, scan->file->text + here->offset, here->size);
    here->offset += here->size;
    here->size = size;
}

static struct token *add(struct scan *scan, int code)
{
    struct token token = scan->here;
    char *text = arena_alloc(scan->arena, (size_t)token.size + 1);
    token.text = memcpy(text, scan->file->text + token.offset, (size_t)token.size);
    token.code = code;
    if (scan->doc.size) {
        bytes_put(&scan->doc, "", 1);
        token.doc = arena_copy(scan->arena, scan->doc.data, scan->doc.size);
        scan->doc.size = 0;
    }
    VEC_PUSH(scan->file->tokens, token);
    return &scan->file->tokens.items[scan->file->tokens.count - 1];
}

static void make_mistake(struct token *token, const char *message)
{
    token->code = TOKEN_MISTAKE;
    token->text = message;
}

static void add_mistake(struct scan *scan, const char *message)
{
    make_mistake(add(scan, TOKEN_MISTAKE), message);
}

static const char *skip_blanks(const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\f", "\v", "\u00a0", "\u202f", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        size_t length = strlen(blanks[i]);
        bool found = !strncmp(text, blanks[i], length);
        text += found ? length : 0;
        i = found ? 0 : i + 1;
    }
    return text;
}

static bool ends_in_keyword(const char *text)
{
    return asl_word_code(skip_blanks(text)) != TOKEN_NAME;
}

static void add_number(struct scan *scan)
{
    struct token *token = add(scan, TOKEN_NUMBER);
    char *end;
    token->number = strtod(token->text, &end);
    const char *mistake = *end ? asl_apply_unit(token, skip_blanks(end), scan->arena) : NULL;
    if (mistake || !isfinite(token->number))
        make_mistake(token, mistake ? mistake : "this number is too large");
}

/* After code on the same line, /// is a plain comment. */
static void add_doc(struct scan *scan)
{
    const struct file *file = scan->file;
    if (file->tokens.count && file->tokens.items[file->tokens.count - 1].line == scan->here.line)
        return;
    const char *start = skip_blanks(file->text + scan->here.offset + strlen("///"));
    const char *end = file->text + scan->here.offset + scan->here.size;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end > start && scan->doc.size)
        bytes_put(&scan->doc, " ", 1);
    bytes_put(&scan->doc, start, (size_t)(end - start));
}

static void abandon_text(struct scan *scan)
{
    make_mistake(&scan->file->tokens.items[scan->outer_text],
                 "this text, or a placeholder in it, is not closed on its line");
    scan->texts = 0;
}

void asl_scan(struct file *file, struct arena *arena)
{
    struct scan scan = {.file = file, .arena = arena};
    scan.here = (struct token){.file = file, .line = 1, .column = 1};
    yyscan_t scanner;
    if (yylex_init_extra(&scan, &scanner))
        abort();
    yy_scan_bytes(file->text, file->size, scanner);
    yylex(scanner);
    yylex_destroy(scanner);
    step(&scan, 0);
    add(&scan, TOKEN_END);
    bytes_free(&scan.doc);
}
