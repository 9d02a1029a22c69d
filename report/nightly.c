#include "report/nightly.h"

#include "base/shell.h"
#include "report/document.h"
#include "report/markup.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

#define set json_object_set_new

enum { COLUMN = 13 };

static size_t count_of(const struct nightly_report *report, enum night_status status)
{
    size_t count = 0;
    VEC_EACH (night, report->nights)
        count += night->status == status;
    return count;
}

static const char *value_text(struct arena *arena, const struct db_night *night, double value)
{
    return arena_printf(arena, strcmp(night->objective, NIGHT_TIME) == 0 ? "%.3g s" : "%.4g",
                        value);
}

const char *night_title(struct arena *arena, const struct db_night *night)
{
    return *night->partition ? arena_printf(arena, "%s on %s", night->application, night->partition)
                             : night->application;
}

const char *night_summary(struct arena *arena, const struct db_night *night)
{
    if (isnan(night->value))
        return night->note;
    const char *value = value_text(arena, night, night->value);
    if (night->runs > 1)
        value = arena_printf(arena, "%s in %d runs", value, night->runs);
    if (isnan(night->baseline))
        return arena_printf(arena, "%s; %s", value, night->note);
    const char *both =
        arena_printf(arena, "%s against %s", value, value_text(arena, night, night->baseline));
    return night->status == NIGHT_OK
               ? both
               : arena_printf(arena, "%.2f times %s, %s",
                              night->status == NIGHT_FASTER ? 1 / night->slowdown : night->slowdown,
                              night->status == NIGHT_FASTER ? "faster" : "slower", both);
}

static void write_regression(struct words *words, struct page *page,
                             const struct nightly_report *report, const struct db_night *night)
{
    struct arena *arena = &words->arena;
    page_row(page, "  cause", COLUMN, "%s", night->cause);
    if (night->since < night->started)
        page_row(page, "  since", COLUMN, "%s", words_moment(words, night->since));
    const char *label = "  changed";
    for (char *rest = arena_strdup(arena, night->changes), *line;
         (line = strsep(&rest, "\n")) && *line; label = "")
        page_row(page, label, COLUMN, "%s", line);
    if (night->changes && !*night->changes)
        page_row(page, label, COLUMN, "not the command, binaries, kernel or nodes");
    const char *db = report->options.db;
    page_row(page, "  to accept", COLUMN, "sounder nightly%s%s --accept %s %s", db ? " --db " : "",
             db ? shell_word(arena, db) : "", shell_word(arena, night->application),
             shell_word(arena, report->campaign));
}

void report_nightly(FILE *out, const struct nightly_report *report)
{
    static const enum night_status order[] = {NIGHT_REGRESSION, NIGHT_FAILED, NIGHT_NOT_RUN,
                                              NIGHT_FASTER,     NIGHT_OK,     NIGHT_LEARNING};
    struct words words = {.options = &report->options};
    struct page page = {.out = out};
    page_line(&page, "%s: %s, %s, %zu failed, %zu not run", report->campaign,
              words_count(&words, report->nights.count, "application"),
              words_count(&words, count_of(report, NIGHT_REGRESSION), "regression"),
              count_of(report, NIGHT_FAILED), count_of(report, NIGHT_NOT_RUN));
    page_gap(&page);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        VEC_EACH (night, report->nights) {
            if (night->status != order[i])
                continue;
            page_row(&page, night_statuses[night->status], COLUMN, "%s: %s",
                     night_title(&words.arena, night), night_summary(&words.arena, night));
            if (night->status == NIGHT_REGRESSION)
                write_regression(&words, &page, report, night);
        }
    }
    arena_free(&words.arena);
}

static json_t *night_object(const struct db_night *night)
{
    json_t *object = json_object();
    set(object, "application", document_text(night->application));
    set(object, "partition", document_text(*night->partition ? night->partition : NULL));
    set(object, "status", document_text(night_statuses[night->status]));
    set(object, "objective", document_text(night->objective));
    set(object, "value", document_real(night->value));
    set(object, "baseline", document_real(night->baseline));
    set(object, "slowdown", document_real(night->slowdown));
    set(object, "runs", json_integer(night->runs));
    set(object, "run", night->run ? json_integer(night->run) : json_null());
    set(object, "since", document_moment(night->since));
    set(object, "function", document_text(night->function));
    set(object, "cause", document_text(night->cause));
    set(object, "reason", document_text(night->note));
    json_t *changes = document_section(object, "changes", json_array());
    char *lines = xstrdup(night->changes);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
        json_array_append_new(changes, document_text(line));
    free(lines);
    return object;
}

void report_nightly_json(FILE *out, const struct nightly_report *report)
{
    json_t *document = document_create(), *lists[NIGHT_NOT_RUN + 1] = {0};
    lists[NIGHT_FAILED] = document_section(document, "failures", json_array());
    lists[NIGHT_REGRESSION] = document_section(document, "regressions", json_array());
    lists[NIGHT_NOT_RUN] = document_section(document, "not_run", json_array());
    json_t *all = document_section(document, "applications", json_array());
    VEC_EACH (night, report->nights) {
        json_array_append_new(all, night_object(night));
        if (lists[night->status])
            json_array_append_new(lists[night->status], night_object(night));
    }
    document_write(out, document);
}

static void write_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    markup_xml(out, value);
    fputc('"', out);
}

static void write_case(FILE *out, const char *suite, const struct db_night *night,
                       struct arena *arena)
{
    static const char *const elements[] = {
        [NIGHT_REGRESSION] = "failure", [NIGHT_FAILED] = "error", [NIGHT_NOT_RUN] = "skipped"};
    const char *element = elements[night->status];
    fputs("    <testcase", out);
    write_attribute(out, "classname", suite);
    write_attribute(out, "name", night_title(arena, night));
    fprintf(out, " time=\"%.3f\">\n      <%s", night->seconds, element ? element : "system-out");
    if (element)
        write_attribute(out, "message", night_summary(arena, night));
    fputc('>', out);
    markup_xml(out, night->cause ? night->cause : night_summary(arena, night));
    for (char *rest = arena_strdup(arena, night->changes), *line;
         (line = strsep(&rest, "\n")) && *line;) {
        fputc('\n', out);
        markup_xml(out, line);
    }
    fprintf(out, "</%s>\n    </testcase>\n", element ? element : "system-out");
}

void report_nightly_junit(FILE *out, const struct nightly_report *report)
{
    struct arena arena = {0};
    const char *suite = basename(report->campaign);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite", out);
    write_attribute(out, "name", suite);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            report->nights.count, count_of(report, NIGHT_REGRESSION),
            count_of(report, NIGHT_FAILED), count_of(report, NIGHT_NOT_RUN));
    VEC_EACH (night, report->nights)
        write_case(out, suite, night, &arena);
    fputs("  </testsuite>\n</testsuites>\n", out);
    arena_free(&arena);
}
