/* Renders made-up runs into strings, which the caller frees. */
#pragma once

#include "report/page.h"
#include "report/report.h"
#include "testsuite/unit/db_sample.h"

typedef void renderer(FILE *out, struct db_snapshot *snapshot,
                      const struct report_options *options);

static inline char *render(renderer *report, struct db_snapshot *snapshot, bool all)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(snapshot);
    report(out, snapshot, &(struct report_options){.all = all});
    fclose(out);
    db_snapshot_destroy(snapshot);
    return text;
}

/* A new database with the sample in it, and its transaction still open. */
static inline struct db *begin_sample(struct db_run run)
{
    unlink("a.db");
    struct db *db = must_open("a.db", DB_WRITE);
    begin_run(db, run);
    put_sample(db);
    return db;
}

static inline void assert_fits(const char *text, int most_lines)
{
    int lines = 0, width = 0, widest = 0;
    for (const char *c = text; *c; c++) {
        lines += *c == '\n';
        width = *c == '\n' ? 0 : width + ((*c & 0xc0) != 0x80);
        widest = width > widest ? width : widest;
    }
    if (lines > most_lines || widest > PAGE_WIDTH)
        fail_msg("%d lines of up to %d columns:\n%s", lines, widest, text);
}

/* Joins wrapped lines, and leaves one space of each run of them. */
static inline char *flatten(char *text)
{
    char *end = text;
    for (const char *c = text; *c; c++)
        if (!strchr(" \n", *c) || (end > text && end[-1] != ' '))
            *end++ = (char)(*c == '\n' ? ' ' : *c);
    *end = '\0';
    return text;
}
