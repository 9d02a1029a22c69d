#include "base/values.h"

#include "base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Whether the text is that word, apart from letter case and blanks around it. */
static bool is_word(const char *text, const char *word)
{
    text = skip_blanks(text);
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_blanks(text + strlen(word));
}

/* Reads digits with at most one point. Returns what follows them, or NULL. */
static const char *read_decimal(const char *text, double *number)
{
    char *end = NULL;
    text = skip_blanks(text);
    *number = strtod(text, &end);
    return end > text && end == text + strspn(text, "0123456789.") && isfinite(*number) ? end
                                                                                        : NULL;
}

int value_percentage(const char *text, double *share, struct error *error)
{
    double number = 0;
    const char *rest = read_decimal(text, &number);
    if (rest && is_word(rest, "") && number > 0) {
        if (number < 1)
            return error_set(error, "'%s' is ambiguous; write %g%% or %g%%", text, 100 * number,
                             number);
        if (number <= 100)
            return error_set(error, "'%s' needs a percent sign; write %g%%", text, number);
    }
    if (!rest || number > 100 || !(is_word(rest, "%") || is_word(rest, "")))
        return error_set(error, "'%s' is not a percentage from 0%% to 100%%, such as 2.5%%", text);
    *share = number / 100;
    return 0;
}

static bool read_with_unit(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    double number = 0;
    const char *rest = read_decimal(text, &number);
    for (size_t i = 0; rest && i < COUNT_OF(units); i++) {
        if (is_word(rest, units[i].name)) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool read_as_slurm(const char *text, double *seconds)
{
    static const struct {
        const char *separators;
        double seconds[4];
    } forms[] = {{"", {60}},
                 {":", {60, 1}},
                 {"::", {3600, 60, 1}},
                 {"-", {86400, 3600}},
                 {"-:", {86400, 3600, 60}},
                 {"-::", {86400, 3600, 60, 1}}};
    char separators[4] = "", *end = NULL;
    double fields[4] = {0};
    text = skip_blanks(text);
    for (size_t i = 0;; i++, text = end + 1) {
        if (!isdigit((unsigned char)*text))
            return false;
        fields[i] = (double)strtoull(text, &end, 10);
        if (is_word(end, ""))
            break;
        if (i + 1 == COUNT_OF(fields))
            return false;
        separators[i] = *end;
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(separators, forms[i].separators) != 0)
            continue;
        *seconds = 0;
        for (size_t k = 0; k < COUNT_OF(fields); k++)
            *seconds += fields[k] * forms[i].seconds[k];
        return true;
    }
    return false;
}

int value_duration(const char *text, double *seconds, struct error *error)
{
    if (read_with_unit(text, seconds) || read_as_slurm(text, seconds))
        return 0;
    return error_set(error, "'%s' is not a duration, such as 2s, 10m, 1h or 01:30:00", text);
}

int value_count(const char *text, int64_t *count, struct error *error)
{
    char *end = NULL;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || number < 1 || !is_word(end, ""))
        return error_set(error, "'%s' is not a whole number of at least 1", text);
    *count = number;
    return 0;
}

int value_ports(const char *text, struct port_range *range, struct error *error)
{
    char *end = NULL;
    long first = strtol(text, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
    if (first < 1 || last < first || last > UINT16_MAX || !is_word(end, ""))
        return error_set(error, "'%s' is not a range of ports from 1 to 65535, such as 50000-50099",
                         text);
    *range = (struct port_range){(int)first, (int)last};
    return 0;
}

int value_moment(const char *text, double now, double *moment, struct error *error)
{
    static const char *const forms[] = {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts = {.tm_isdst = -1};
        const char *rest = strptime(text, forms[i], &parts);
        int day = parts.tm_mday;
        time_t found = rest && !*skip_blanks(rest) ? mktime(&parts) : -1;
        if (found >= 0 && parts.tm_mday == day) {
            *moment = (double)found;
            return 0;
        }
    }
    /* A bare number, or one like 2026-03, would be one of Slurm's durations. */
    double seconds = 0;
    if (!strpbrk(text, "smhdSMHD") || value_duration(text, &seconds, NULL) < 0)
        return error_set(
            error, "expected a date such as 2026-03-01, or an age such as 7d, not '%s'", text);
    *moment = now - seconds;
    return 0;
}
