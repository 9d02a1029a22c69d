#include "base/transcript.h"

#include "base/alloc.h"
#include "base/secrets.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <pcre2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096, LONGEST_COMPLAINT = 200 };

struct transcript_pattern {
    pcre2_code *code;
    uint32_t groups;
};

struct transcript_pattern *transcript_compile(const char *expression, struct error *error)
{
    int reason;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                     &reason, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(reason, message, sizeof message);
        error_set(error, "%s, at character %zu of '%s'", message, offset + 1, expression);
        return NULL;
    }
    struct transcript_pattern *pattern = xcalloc(1, sizeof *pattern);
    pattern->code = code;
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);
    return pattern;
}

void transcript_release(struct transcript_pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    free(pattern);
}

/* Fortran may write the exponent with a D. */
static double first_number(const char *text, size_t size)
{
    char line[256] = "";
    memcpy(line, text, size < sizeof line ? size : sizeof line - 1);
    line[strcspn(line, "\n")] = '\0';
    char *digit = line + strcspn(line, "0123456789");
    if (!*digit)
        return NAN;
    char *exponent = digit + strspn(digit, "0123456789.");
    if (toupper((unsigned char)*exponent) == 'D')
        *exponent = 'e';
    digit -= digit > line && digit[-1] == '.';
    digit -= digit > line && digit[-1] == '-';
    return strtod(digit, NULL);
}

static double last_match(const struct transcript_pattern *pattern, const char *text, size_t size)
{
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    const PCRE2_SIZE *at = pcre2_get_ovector_pointer(match);
    double figure = NAN;
    for (size_t from = 0; from < size && pcre2_match(pattern->code, (PCRE2_SPTR)text, size, from, 0,
                                                     match, NULL) > 0;
         from = at[1] > from ? at[1] : from + 1) {
        if (!pattern->groups)
            figure = first_number(text + at[0], size - at[0]);
        else if (at[2] != PCRE2_UNSET)
            figure = first_number(text + at[2], at[3] - at[2]);
    }
    pcre2_match_data_free(match);
    return figure;
}

double transcript_figure(const struct transcript_pattern *pattern, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return NAN;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (text == MAP_FAILED)
        return NAN;
    double figure = last_match(pattern, text, size);
    munmap(text, size);
    return figure;
}

/* The first that speaks of an error, else the last with a letter. */
const char *transcript_complaint(const char *path, struct arena *arena)
{
    FILE *file = fopen(path, "re");
    char found[LONGEST_LINE] = "";
    for (char line[LONGEST_LINE]; file && fgets(line, sizeof line, file);) {
        const char *letter = line;
        while (*letter && !isalpha((unsigned char)*letter))
            letter++;
        if (*letter)
            snprintf(found, sizeof found, "%.*s", (int)strcspn(line, "\r\n"), line);
        if (strcasestr(line, "error"))
            break;
    }
    if (file)
        fclose(file);
    return arena_printf(arena, "%.*s", LONGEST_COMPLAINT - 1,
                        secrets_mask(arena, found + strspn(found, " \t")));
}
