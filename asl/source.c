#include "asl/source.h"

#include <string.h>

enum { SHOWN_BEFORE = 120, SHOWN_AFTER = 80 }; /* bytes of a long line around the caret */

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static bool is_binary(char byte)
{
    return ((unsigned char)byte < ' ' && (byte < '\t' || byte > '\r')) || byte == 0x7f;
}

void asl_advance(int *line, int *column, const char *text, int size)
{
    for (int i = 0; i < size; i++) {
        *line += text[i] == '\n';
        *column = text[i] == '\n' ? 1 : *column + !continues_character(text[i]);
    }
}

static void add_message(struct messages *messages, const struct file *file, int offset, char *text)
{
    VEC_PUSH(messages->list,
             (struct message){file->index, offset, (int)messages->list.count, text});
}

void asl_report_file(struct messages *messages, int file, char *text)
{
    add_message(messages, &(struct file){.index = file}, 0, text);
}

int asl_open_file(struct file *file, const struct asl_source *source, struct messages *messages)
{
    const char *text = source->text;
    size_t size = source->size;
    file->name = source->name;
    if (size > ASL_MAX_FILE_SIZE) {
        add_message(messages, file, 0,
                    xprintf("%s:1:1: error: the file is larger than %d MiB\n", file->name,
                            ASL_MAX_FILE_SIZE >> 20));
        return -1;
    }
    file->text = xcalloc(size + 1, 1);
    for (size_t i = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0; i < size; i++) {
        if (is_binary(text[i])) {
            add_message(messages, file, 0,
                        xprintf("%s:1:1: error: the file is UTF-16 or binary (byte %zu is 0x%02x); "
                                "save it as UTF-8 text\n",
                                file->name, i + 1, (unsigned)text[i]));
            return -1;
        }
        if (text[i] != '\r')
            file->text[file->size++] = text[i];
        else if (i + 1 == size || text[i + 1] != '\n')
            file->text[file->size++] = '\n';
    }
    return 0;
}

void asl_close_file(struct file *file)
{
    free(file->text);
    VEC_FREE(file->tokens);
}

const char *asl_origin(const struct token *token, struct arena *arena)
{
    return arena_printf(arena, "%s:%d:%d", token->file->name, token->line, token->column);
}

const char *asl_span_text(struct span span, struct arena *arena)
{
    int size = span.last->offset + span.last->size - span.first->offset;
    char *text = arena_alloc(arena, (size_t)size + 1), *end = text;
    for (const struct token *token = span.first; token <= span.last; token++) {
        if (token > span.first && token[-1].offset + token[-1].size < token->offset)
            *end++ = ' ';
        end = mempcpy(end, token->file->text + token->offset, (size_t)token->size);
    }
    return text;
}

/* Appends the token's line, or a long line's part around it, and a caret below. */
static void quote_line(char **message, const struct token *at)
{
    const char *text = at->file->text;
    int start = at->offset, end = at->offset;
    while (start > 0 && text[start - 1] != '\n' && at->offset - start < SHOWN_BEFORE)
        start--;
    while (start < at->offset && continues_character(text[start]))
        start++;
    while (text[end] && text[end] != '\n' && end - at->offset < SHOWN_AFTER)
        end++;
    while (end > at->offset && continues_character(text[end]))
        end--;
    char indent[SHOWN_BEFORE + 1] = "";
    for (int i = start, width = 0; i < at->offset; i++)
        if (!continues_character(text[i]))
            indent[width++] = text[i] == '\t' ? '\t' : ' ';
    xappend(message, "%.*s\n%s^\n", end - start, text + start, indent);
}

void asl_report(struct messages *messages, const struct token *at, const char *format, ...)
{
    if (messages->stopped)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *what = xvprintf(format, arguments);
    va_end(arguments);
    char *text = xprintf("%s:%d:%d: error: %s", at->file->name, at->line, at->column, what);
    free(what);
    messages->stopped = messages->list.count + 1 >= ASL_MAX_ERRORS;
    if (messages->stopped)
        xappend(&text, " (stopping after %d errors)", ASL_MAX_ERRORS);
    xappend(&text, "\n");
    quote_line(&text, at);
    add_message(messages, at->file, at->offset, text);
}

static int compare_messages(const void *left, const void *right)
{
    const struct message *a = left, *b = right;
    if (a->file != b->file)
        return a->file - b->file;
    return a->offset != b->offset ? a->offset - b->offset : a->order - b->order;
}

char *asl_take_messages(struct messages *messages)
{
    char *all = NULL;
    VEC_SORT(messages->list, compare_messages);
    VEC_EACH (message, messages->list) {
        xappend(&all, "%s", message->text);
        free(message->text);
    }
    VEC_FREE(messages->list);
    return all;
}
