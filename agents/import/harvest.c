/* Takes an adapter's attributes from what its tool has written. */
#include "agents/import/adapter.h"

#include "base/hash.h"
#include "base/table.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <errno.h>
#include <glob.h>
#include <math.h>
#include <pcre2.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RANKS = 1 << 24, GROUP_SIZE = 1024 };

struct harvest {
    const struct adapter *adapter;
    struct link *link;
    struct table values, ranks;
};

/* Returns false if the group is missing or too long. */
static bool group(pcre2_match_data *match, const char *name, char text[GROUP_SIZE])
{
    size_t size = GROUP_SIZE;
    return (name ? pcre2_substring_copy_byname(match, (PCRE2_SPTR)name, (PCRE2_UCHAR *)text, &size)
                 : pcre2_substring_copy_bynumber(match, 1, (PCRE2_UCHAR *)text, &size)) == 0;
}

/* Commas part thousands only where each has three digits after it; 1,5 is one and a half. */
static double number_in(char *text)
{
    char *end = text;
    for (const char *c = text; *c; c++)
        if (*c != ',' || strspn(c + 1, "0123456789") != 3 || strncmp(text, "0,", 2) == 0)
            *end++ = (char)(*c == ',' ? '.' : *c);
    *end = '\0';
    double number = strtod(text, &end);
    return end > text && !end[strspn(end, " \t")] ? number : NAN;
}

static uint64_t function_place(struct harvest *harvest, char *name)
{
    char *parameters = strchr(name + (*name == '('), '(');
    char *end = parameters ? parameters : name + strlen(name);
    while (end > name && end[-1] == ' ')
        end--;
    *end = '\0';
    uint64_t key = hash_text(0, name);
    wire_put_place(harvest->link, &(struct wire_place){.key = key, .function = name});
    return key;
}

static void take(struct harvest *harvest, const struct adapter_attribute *attribute,
                 pcre2_match_data *match)
{
    char text[GROUP_SIZE];
    double number = group(match, "value", text) || group(match, NULL, text) ? number_in(text) : NAN;
    uint64_t rank = group(match, "rank", text) ? strtoull(text, NULL, 10) : 0, place = 0;
    if (!isfinite(number) || rank >= MOST_RANKS)
        return;
    if (strcmp(attribute->class, "Function") == 0 &&
        !(group(match, "function", text) && (place = function_place(harvest, text))))
        return;
    if (!table_get(&harvest->ranks, rank))
        wire_put_process(
            harvest->link,
            &(struct wire_process){.id = rank, .world = 1, .rank = rank, .size = MOST_RANKS});
    table_put(&harvest->ranks, rank, harvest);
    struct wire_value *value = table_ensure(
        &harvest->values, hash_text(hash_add(place, rank), attribute->title), sizeof *value);
    *value = (struct wire_value){.process = rank,
                                 .place = place,
                                 .attribute = attribute->title,
                                 .value = value->value + number};
}

static int read_text(struct harvest *harvest, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "%s: %s", path, strerror(errno));
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        VEC_EACH (attribute, harvest->adapter->attributes) {
            pcre2_match_data *match =
                pcre2_match_data_create_from_pattern(attribute->pattern, NULL);
            if (pcre2_match(attribute->pattern, (PCRE2_SPTR)line, strcspn(line, "\r\n"), 0, 0,
                            match, NULL) > 0)
                take(harvest, attribute, match);
            pcre2_match_data_free(match);
        }
    }
    free(line);
    fclose(file);
    return 0;
}

static int read_texts(const struct adapter *adapter, const glob_t *files, struct link *link,
                      struct error *error)
{
    struct harvest harvest = {.adapter = adapter, .link = link};
    int result = 0;
    wire_put_node(link, &(struct wire_node){0, ""});
    for (size_t i = 0; i < files->gl_pathc && result == 0; i++)
        result = read_text(&harvest, files->gl_pathv[i], error);
    TABLE_EACH (const struct wire_value, value, harvest.values)
        wire_put_value(link, value);
    table_free_values(&harvest.values);
    table_free(&harvest.ranks);
    return result;
}

int adapter_harvest(const struct adapter *adapter, const char *folder, struct import *import,
                    struct error *error)
{
    const char *slash = strchr(adapter->read, '/'), *name = slash ? slash + 1 : adapter->read;
    char *pattern = NULL;
    for (const char *c = folder; *c; c++)
        xappend(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    xappend(&pattern, "/%s", name);
    glob_t files = {0};
    import->records.socket = -1;
    int result = glob(pattern, 0, NULL, &files) != 0 ? error_set(error, "it wrote no %s", name)
                 : adapter->trace                    ? import_file(import, files.gl_pathv[0], error)
                                  : read_texts(adapter, &files, &import->records, error);
    globfree(&files);
    free(pattern);
    return result;
}
