/* A command is examined as one text, with a zero byte after each word. */
#include "base/secrets.h"

#include "base/alloc.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* A shorter value may stand elsewhere by chance. */
enum { SHORTEST_REPEATED = 8 };

#define GAP "[\\s\\0]+"
#define PART "(?:^|[_.-]|(?-i:(?<=[a-z])(?=[A-Z])))"
#define SAME_COMMAND "\\b[^;|&\\n]{0,400}?[\\s\\0]"
#define QUOTED_OR_PLAIN "(?:(?<=\\0)[^\\0]+|'\\K[^'\\0]+|\"\\K[^\"\\0]+|[^\\s\\0'\";|&]+)"

enum rule {
    NAMED,
    SURE_NAME,
    LIKELY_NAME,
    POSSIBLE_NAME,
    OTHER_NAME,
    REFERENCE,
    SETTING,
    RANDOM,
    SHELL_OPTION,
    FIRST_SHAPE
};

static const char *const PATTERNS[] = {
    [NAMED] = "(?<![\\w.-])([\\w.-]++)(?:(\\\\?[\"'])?[ \\t]*([=:])>?[ \\t]*|[ \\t]+|\\0)",
    [SURE_NAME] = "(?i)pass(?:word|wd|phrase)|secret(?![a-z])|"
                  "(?:api|access|secret|private|auth|account|licen[cs]e)[_.-]?key(?![a-z])",
    [LIKELY_NAME] = "(?i)token(?:[_.-](?:\\d+|value|prod|dev|test))?$|credentials?$|" PART
                    "(?:pass|pwd|pw|auth|creds|cookie|bearer|jwt)$",
    [POSSIBLE_NAME] = "(?i)" PART "(?:key|pat|sig|signature)$",
    [OTHER_NAME] =
        "(?i)^-*(?:no|ask|prompt|use|with|without|show)[_-]|^(?-i:PWD)$|" PART
        "(?:max|min|num|per|eos|bos|pad|unk|sep|cls|mask|start|stop|end)[_-]?token$|" PART
        "(?:file|path|dir|stdin|fd|env|var|name|length|len|size|count|type|prompt|command|cmd)$",
    [REFERENCE] = "^(?:\\$[A-Z_][A-Z0-9_]*$|\\$[{(]|`|\\{\\w+\\}$)",
    [SETTING] = "(?i)^(?:[\\d.]{1,5}|true|false|yes|no|on|off|none|auto|basic|"
                "(?:~|\\.\\.?)?/[\\w./-]*|[\\w./-]+\\.(?:json|txt|pem|ya?ml))$",
    [RANDOM] = "^(?=.*\\d)(?=.*[A-Za-z])\\S{8,}$|^[\\w+/=-]{20,}$",
    [SHELL_OPTION] = "\\0-[a-z]*c\\0$",

    /* What these match is a credential. */
    [FIRST_SHAPE] = "://[^\\s\\0/:@]*:\\K(?!\\d+/)[^\\s\\0@]+(?:@[^\\s\\0/@]+)*(?=@)",
    "https?://\\K[\\w-]{20,}(?=[:@][^\\s\\0/]*(?<=@))",
    "(?i)\\bauthorization[\"']?\\s*[:=]\\s*[\"']?(?:(?:bearer|basic|token|digest|negotiate|apikey)"
    "\\s+\\K[^\\s\\0\"']+|\\K[\\w.~+/=-]{16,})",
    "(?i)\\bbearer" GAP "\\K(?=[a-z]*[\\d._-]|\\w{16})[\\w.~+/=-]{6,}",
    "\\bcurl" SAME_COMMAND "(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[\\s\\0=]*[\"']?[^\\s\\0:]*:\\K"
    "[^\\s\\0\"']+",
    "\\b(?:mysql\\w*|mariadb)" SAME_COMMAND "-p\\K" QUOTED_OR_PLAIN,
    "\\b(?:sshpass|(?:docker|podman|apptainer|singularity)" GAP "(?:\\w+" GAP
    ")?login)" SAME_COMMAND "-p[\\s\\0]*\\K" QUOTED_OR_PLAIN,
    "\\bredis-cli" SAME_COMMAND "-a" GAP "\\K" QUOTED_OR_PLAIN,
    "(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\\w{20,}|gl(?:pat|rt|dt)-[\\w-]{16,}|"
    "xox[a-z]-[\\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\\w-]{30,}|ya29\\.[\\w.-]{20,}|"
    "(?:hf|npm)_[A-Za-z0-9]{20,}|pypi-[\\w-]{40,}|[sr]k_(?:live|test)_\\w{16,}|hvs\\.[\\w-]{20,}|"
    "sk-(?=[\\w-]*[A-Za-z0-9]{16})[\\w-]{20,}|eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*)",
    "hooks\\.slack\\.com/services/\\K[\\w/]+",
    "-----BEGIN [A-Z ]*PRIVATE KEY-----\\K[^\\0]+?(?=-----END|\\0|$)",
};

static pcre2_code *compiled[COUNT_OF(PATTERNS)];

static void compile_patterns(void)
{
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++)
        compiled[i] = pcre2_compile((PCRE2_SPTR)PATTERNS[i], PCRE2_ZERO_TERMINATED, 0, &(int){0},
                                    &(PCRE2_SIZE){0}, NULL);
}

struct span {
    const char *start, *end;
};

struct scan {
    const char *text;
    size_t size;
    bool *hidden; /* for each byte */
};

static size_t length_of(struct span span)
{
    return (size_t)(span.end - span.start);
}

/* Fills in the whole match and its first three groups, which are empty if they took no part. */
static bool find(size_t rule, struct span in, const char *from, struct span found[4])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    pcre2_match_data *match = pcre2_match_data_create(4, NULL);
    int groups = pcre2_match(compiled[rule], (PCRE2_SPTR)in.start, length_of(in),
                             (size_t)(from - in.start), 0, match, NULL);
    const PCRE2_SIZE *at = pcre2_get_ovector_pointer(match);
    for (size_t i = 0; found && groups > 0 && i < 4; i++)
        found[i] = i < (size_t)groups && at[2 * i] != PCRE2_UNSET
                       ? (struct span){in.start + at[2 * i], in.start + at[2 * i + 1]}
                       : (struct span){from, from};
    pcre2_match_data_free(match);
    return groups > 0;
}

static bool is(enum rule rule, struct span span)
{
    return find(rule, span, span.start, NULL);
}

static void hide(struct scan *scan, struct span span)
{
    if (!is(REFERENCE, span))
        memset(scan->hidden + (span.start - scan->text), true, length_of(span));
}

static const char *closing_quote(const char *from, char quote)
{
    while (*from && *from != quote)
        from += quote == '"' && from[0] == '\\' && from[1] ? 2 : 1;
    return from;
}

/* A word as a shell would take it, without the quotes around it. */
static struct span shell_value(const char *start)
{
    if (start[0] == '\\' && start[1] == '"') {
        const char *end = strstr(start + 2, "\\\"");
        return (struct span){start + 2, end ? end : strchr(start, '\0')};
    }
    if (*start == '"' || *start == '\'')
        return (struct span){start + 1, closing_quote(start + 1, *start)};
    const char *end = start;
    while (*end && !strchr(" \t\r\n;&|\"'", *end))
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return (struct span){start, end};
}

/* A value that fills the rest of a command's word may have any character, unless it is a script. */
static struct span value_after(const struct scan *scan, struct span name, const char *start)
{
    const char *before = name.start > scan->text ? name.start - 1 : " ";
    bool own_word = !start[-1],
         rest_of_word = !*before && *name.end == '=' &&
                        !is(SHELL_OPTION, (struct span){scan->text, name.start});
    if (own_word || rest_of_word)
        return (struct span){start, strchr(start, '\0')};
    if (*name.start == '-' && *name.end == '=' && (*before == '\'' || *before == '"') &&
        *start != *before)
        return (struct span){start, closing_quote(start, *before)};
    return shell_value(start);
}

/* `assigned` tells an option or a variable from a word in a sentence. */
static bool is_credential(struct span name, struct span value, bool assigned, bool after_colon)
{
    if (!length_of(value) || is(OTHER_NAME, name))
        return false;
    if (is(SURE_NAME, name))
        return assigned || after_colon || (is(RANDOM, value) && !is(SETTING, value));
    if (is(LIKELY_NAME, name))
        return !is(SETTING, value) && (assigned || is(RANDOM, value));
    return assigned && length_of(value) >= 16 && is(POSSIBLE_NAME, name) && is(RANDOM, value) &&
           !is(SETTING, value);
}

static void hide_named(struct scan *scan)
{
    struct span all = {scan->text, scan->text + scan->size}, found[4];
    for (const char *from = all.start; find(NAMED, all, from, found); from = found[0].end) {
        struct span name = found[1];
        if (!is(SURE_NAME, name) && !is(LIKELY_NAME, name) && !is(POSSIBLE_NAME, name))
            continue;
        struct span value = value_after(scan, name, found[0].end);
        bool apart = !length_of(found[3]), colon = !apart && *found[3].start == ':';
        bool assigned = apart ? *name.start == '-' : !colon || length_of(found[2]);
        bool option_follows = apart && *found[0].end == '-';
        bool in_path = name.start > all.start && name.start[-1] == '/' && (apart || colon);
        if (!option_follows && !in_path && is_credential(name, value, assigned, colon))
            hide(scan, value);
    }
}

static void hide_repetitions(struct scan *scan, struct span secret)
{
    const char *end = scan->text + scan->size;
    for (const char *at = scan->text;
         (at = memmem(at, (size_t)(end - at), secret.start, length_of(secret))); at++)
        hide(scan, (struct span){at, at + length_of(secret)});
}

static void hide_known(struct scan *scan, const struct scan *known)
{
    for (size_t start = 0, end = 0; start < known->size; start = ++end) {
        while (known->hidden[end])
            end++;
        if (end - start >= SHORTEST_REPEATED)
            hide_repetitions(scan, (struct span){known->text + start, known->text + end});
    }
}

static void hide_variables(struct scan *scan)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        if (!sign || strlen(sign + 1) < SHORTEST_REPEATED ||
            !memmem(scan->text, scan->size, sign + 1, strlen(sign + 1)))
            continue;
        struct span value = {sign + 1, strchr(sign, '\0')};
        if (is_credential((struct span){*entry, sign}, value, true, false) && !is(SETTING, value))
            hide_repetitions(scan, value);
    }
}

/* A zero byte must follow the text. */
static struct scan examine(struct arena *arena, const char *text, size_t size)
{
    struct scan scan = {text, size, arena_alloc(arena, size + 1)};
    struct span all = {text, text + size}, found[4];
    hide_named(&scan);
    for (size_t shape = FIRST_SHAPE; shape < COUNT_OF(PATTERNS); shape++)
        for (const char *from = text; find(shape, all, from, found); from = found[0].end)
            hide(&scan, found[0]);
    hide_variables(&scan);
    hide_known(&scan, &scan);
    return scan;
}

static char *masked(struct arena *arena, const struct scan *scan)
{
    char *result = arena_alloc(arena, strlen(SECRET_MASK) * scan->size + 1), *end = result;
    for (size_t i = 0; i < scan->size; i++)
        if (!scan->hidden[i] || !scan->text[i])
            *end++ = scan->text[i];
        else if (!i || !scan->hidden[i - 1] || !scan->text[i - 1])
            end = stpcpy(end, SECRET_MASK);
    return result;
}

const char *secrets_mask_output(struct arena *arena, const char *text, const char *script)
{
    if (!text)
        return NULL;
    struct scan scan = examine(arena, text, strlen(text));
    struct scan known = script ? examine(arena, script, strlen(script)) : (struct scan){0};
    hide_known(&scan, &known);
    return masked(arena, &scan);
}

const char *secrets_mask(struct arena *arena, const char *text)
{
    return secrets_mask_output(arena, text, NULL);
}

const char *const *secrets_mask_command(struct arena *arena, const char *const *words)
{
    if (!words)
        return NULL;
    size_t count = 0, size = 1;
    for (; words[count]; count++)
        size += strlen(words[count]) + 1;
    char *text = arena_alloc(arena, size + 1), *end = text + 1;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, words[i]) + 1;
    struct scan scan = examine(arena, text, size);
    const char **result = arena_alloc(arena, (count + 1) * sizeof *result);
    const char *word = masked(arena, &scan) + 1;
    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        result[i] = word;
    return result;
}
